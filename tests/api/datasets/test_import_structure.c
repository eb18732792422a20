/* Where a guess would change the answer, the table's structure decides, or the import asks. */
#include "tests/api/datasets/fixture.h"

#include <string.h>

#define ARM "'interventions': [{'column': 'diet', 'level': 'fibre', 'after': 0}]"
#define NONE "'interventions': []"
#define SIX .abundance = "id,t1,t2\na,1,2\nb,2,2\nc,3,2\nd,4,2\ne,5,2\nf,6,2\n"
#define STAGGERED                                                                                  \
    .samples = "id,subject,date,diet\na1,m1,2024-01-01,fibre\na2,m1,2024-01-08,fibre\n"            \
               "b1,m2,2024-01-03,fibre\nb2,m2,2024-01-10,fibre\n"
#define TWO_KINDS(name)                                                                            \
    SIX, .samples = "id,mouse,day,drug," name "\na,m1,0,0,DNA\nb,m1,0,0,RNA\nc,m1,7,1,DNA\n"       \
                    "d,m1,7,1,RNA\ne,m2,0,0,DNA\nf,m2,0,0,RNA\n"
#define WEEKS .samples = "id,subject,week,drug\na1,m1,0,0\na2,m1,2,1\nb1,m2,0,0\nb2,m2,2,0\n"
#define TWICE                                                                                      \
    SIX, .samples =                                                                                \
             "id,mouse,date,round\nx,1,2023-01-01,old\ny,1,2023-01-08,old\n"                       \
             "a,1,2024-01-01,new\nb,1,2024-01-08,new\nc,2,2023-01-01,old\nd,2,2024-01-02,new\n"
#define LONG(names, a1, a2, b1, b2)                                                                \
    .alone = true, .abundance = "OTU," names "\nt1," a1 "\nt2," a2 "\nt1," b1 "\nt2," b2 "\n"

static const txs_case inputs[] = {
    {"a baseline that was never sequenced", "id,t1\na1,1\na2,2\nb2,3\n", STAGGERED,
     .spec = ARM ", 'align': {}", .lines = "all times: 0 7 7"},
    {"an arm that is written only on that row", "id,t1\na2,2\nb2,3\n",
     "id,subject,day,diet,sex\na1,m1,0,fibre,f\na2,m1,7,,\nb1,m2,0,chow,m\nb2,m2,7,,\n",
     .spec = ARM, .lines = "course fibre m1: 0 to inf x1\ncovariate sex: [f] [m]"},
    {"remarks in rows without abundances", "id,t1\na1,1\na2,2\n",
     "id,subject,day,drug\na1,m1,0,0\na2,m1,7,5\na3,m1,14,refused\na4,m1,not done,0\n",
     .lines = "intervention drug: 0 5"},
    {"a first visit that the map lacks", "id,t1\na2,2\n",
     "id,subject,visit,drug\na1,m1,pre,0\na2,m1,post,1\n",
     .spec = "'align': {}, 'time_map': {'post': 7}", .fault = "time_words", .choice = "pre"},
    {"a first phase of which nothing was sequenced", "id,t1\na2,2\na3,3\n",
     "id,subject,day,drug\na1,m1,0,pre\na2,m1,7,abx\na3,m1,14,post\n",
     .fault = "ambiguous_reference", .answer = "'interventions[0].reference', 'pre'",
     .spec = "'interventions': [{'column': 'drug'}]", .lines = "intervention abx: 1 0"},
    {"the mice of another round", TWICE, .spec = NONE ", 'align': {}, 'keep': {'round': 'new'}",
     .fault = "ambiguous_column", .answer = "'columns.subject', ['mouse', 'round']",
     .lines = "all times: 0 7 0"},
    {"the same mice in an earlier round", TWICE,
     .spec = NONE ", 'align': {}, 'keep': {'round': 'new'}", .fault = "ambiguous_column",
     .answer = "'columns.replicate', ['round']", .lines = "all times: 365 372 366"},

    {"subjects that began on other dates", STAGGERED, .spec = ARM, .fault = "starts_differ",
     .answer = "'align', {}", .lines = "all times: 0 7 0 7"},
    {"the same, on the calendar", STAGGERED, .spec = ARM, .fault = "starts_differ",
     .answer = "'align', false", .lines = "all times: 0 7 2 9"},
    {"a subject that only missed the first date", SIX,
     .samples = "id,subject,date,diet\na,m1,2024-01-01,fibre\nb,m1,2024-01-08,fibre\n"
                "c,m1,2024-01-15,fibre\nd,m2,2024-01-08,chow\ne,m2,2024-01-15,chow\n",
     .spec = ARM, .lines = "all times: 0 7 14 7 14"},
    {"a constant time beside one that varies",
     .samples = "id,subject,year,day,drug\na1,m1,2024,0,0\na2,m1,2024,1.5,1\nb1,m2,2024,0,0\nb2,m2,"
                "2024,1.5,0\n",
     .lines = "all times: 0 1.5 0 1.5"},
    {"an age at entry beside dates",
     .samples = "id,subject,age_weeks,date,drug\na1,m1,8,2024-01-01,0\na2,m1,8,2024-01-03,1\n"
                "b1,m2,9,2024-01-01,0\nb2,m2,9,2024-01-03,0\n",
     .lines = "all times: 0 2 0 2\ncovariate age_weeks: 8 9"},
    {"a constant time beside one of another name",
     .samples = "id,subject,time,zeit,drug\na1,m1,1,0,0\na2,m1,1,3,1\nb1,m2,1,0,0\nb2,m2,1,3,0\n",
     .fault = "ambiguous_column", .answer = "'columns.time', 'zeit'",
     .lines = "all times: 0 3 0 3"},

    {"DNA and RNA, one kept", TWO_KINDS("prep"), .fault = "several_sites",
     .answer = "'keep.prep', 'DNA'", .lines = "samples a|c|e\nsite prep|DNA"},
    {"DNA and RNA, a series each", TWO_KINDS("prep"), .fault = "several_sites",
     .answer = "'columns.site', 'prep'", .schedule = "name,mouse,start,end\nabx,m1,0,1\n",
     .subjects = "mouse,sex\nm1,f\nm2,m\n",
     .lines = "subjects m1:DNA|m1:RNA|m2:DNA|m2:RNA\nsite prep\ncovariate sex: [f] [f] [m] [m]\n"
              "group mouse\ncovariate mouse: [m1] [m1] [m2] [m2]\n"
              "course abx m1:DNA: 0 to 1 x1\ncourse abx m1:RNA: 0 to 1 x1\n!course abx m2"},
    {"DNA and RNA, averaged", TWO_KINDS("prep"), .fault = "several_sites",
     .answer = "'columns.replicate', ['prep']", .lines = "subjects m1|m2\n!site"},
    {"DNA and RNA, with subjects of two columns", TWO_KINDS("prep"),
     .spec = "'columns': {'subject': ['mouse', 'drug']}", .fault = "several_sites"},

    {"a schedule in days, and samples in weeks", WEEKS,
     .schedule = "name,start_day,end\nabx,7,21\n", .lines = "course abx m1: 1 to 3 x1",
     .notice = "unit_converted"},
    {"a start in hours", WEEKS, .subjects = "subject,Dosed (h)\nm1,84\n",
     .spec = "'interventions': [{'name': 'abx', 'after': 'Dosed (h)'}]",
     .lines = "course abx m1: 0.5 to inf x1"},
    {"a schedule in weeks, and samples in no unit",
     .schedule = "name,Start (week),End (week)\nabx,0,1\n", .fault = "unknown_unit",
     .answer = "'time_unit', 'day'", .lines = "course abx m1: 0 to 7 x1"},
    {"a subject written once", .schedule = "subject,drug,start,end\nm1,abx,0,1\n,abx,2,3\n",
     .fault = "empty_cell", .row = 3, .answer = "'empty_subject', 'above'",
     .lines = "course abx m1: 2 to 3 x1\n!course abx m2"},
    {"a second course for everyone", .schedule = "subject,drug,start,end\nm1,abx,0,1\n,abx,2,3\n",
     .fault = "empty_cell", .answer = "'empty_subject', 'everyone'",
     .lines = "course abx m2: 2 to 3 x1"},
    {"a second drug below each subject",
     .schedule = "subject,drug,start,end\nm1,abx,0,1\n,spores,2,3\nm2,abx,0,1\n,spores,4,5\n",
     .fault = "empty_cell", .field = "empty_subject"},
    {"several labels for one intervention",
     .samples = "id,subject,day,diet\na1,m1,0,oats\na2,m1,1,oats\nb1,m2,0,bran\nb2,m3,0,chow\n",
     .spec = "'interventions': [{'column': 'diet', 'level': ['oats', 'bran'], 'after': 0}]",
     .lines = "course diet m1: 0 to inf x1\ncourse diet m2: 0 to inf x1\n!course diet m3"},
    {"replicate loads in rows",
     .loads = "sample,rep,amount\na1,1,100\na2,1,500\na1,2,300\nb1,1,60\nb2,1,70\nb2,2,\n",
     .lines = "all loads: 200 500 60 70", .notice = "loads_averaged"},
    {"loads of two targets", .loads = "sample,target,copies\na1,16S,100\na1,ITS,300\na2,16S,500\n",
     .fault = "replicates_differ", .column = "target"},

    {"a sample's read count",
     LONG("Sample,subject,day,ReadCount,Abundance", "a,m,0,9,4", "a,m,0,9,5", "b,m,1,8,1",
          "b,m,1,8,7"),
     .spec = NONE, .lines = "sample b m 1: t1=1 t2=7\ncolumn ReadCount: 9 8"},
    {"a taxon's count",
     LONG("Sample,subject,day,count,value", "a,m,0,5,4", "a,m,0,12,5", "b,m,1,5,1", "b,m,1,12,7"),
     .spec = NONE, .lines = "sample b m 1: t1=1 t2=7"},
    {"values of an unusual name",
     LONG("Sample,subject,day,reads,hits", "a,m,0,9,4", "a,m,0,9,5", "b,m,1,8,1", "b,m,1,8,7"),
     .spec = NONE, .fault = "ambiguous_column", .answer = "'columns.abundance', 'hits'",
     .lines = "sample b m 1: t1=1 t2=7"},
    {"the host's family in a long table",
     LONG("Sample,subject,day,Family,Genus,count", "a,m,0,Li,G,4", "a,m,0,Li,H,5", "b,n,0,Ng,G,1",
          "b,n,0,Ng,H,7"),
     .spec = NONE, .lines = "ranks genus\ncovariate Family: [Li] [Ng]"},
    {"a long table with subjects of two columns",
     LONG("cage,mouse,day,count", "A,1,0,4", "A,1,0,5", "B,1,0,1", "B,1,0,7"),
     .spec = NONE ", 'columns': {'group': 'cage'}", .fault = "changes_within_sample",
     .answer = "'columns.subject', ['cage', 'mouse']", .lines = "sample B:1_0 B:1 0: t1=1 t2=7"},
    {"one table with subjects of two columns", "box,ear,zeit,t1,t2\nA,1,0,4,5\nB,1,0,1,7\n",
     .alone = true, .spec = NONE ", 'columns': {'subject': ['box', 'ear'], 'time': 'zeit'}",
     .lines = "sample B:1_0 B:1 0: t1=1 t2=7"},
    {"the host's family and order in one table",
     "sample,subject,day,Family,Order,reads,t1,t2\na,m,0,Li,AB,9,4,5\nb,n,0,Ng,BA,8,1,7\n",
     .alone = true, .spec = NONE, .lines = "taxa t1|t2\ncovariate Order: [AB] [BA]"},
    {"sums after their parts",
     "id,a1,a2,b1\nx,2,8,1\ny,3,1,3\nF,5,9,4\nv,1,2,10\nw,6,4,20\nE,7,6,30\n",
     .fault = "stacked_ranks", .says = "E and F"},
    {"ranks of any name", .taxonomy = "id,Reich,Gattung\nt1,B,G\nt2,B,H\nt3,A,I\n",
     .lines = "ranks level1|level2\nlineage A|I"},
};

START_TEST(structure_decides)
{
    txs_check_case(&inputs[_i]);
}
END_TEST

enum {
    TAXA = 12,
    SAMPLES = 12
};

typedef enum {
    FRACTIONS, /* a measurement that is not whole */
    WHOLE,
    FIRST_FOUR, /* the sum of those taxa */
    LAST_EIGHT,
    ODD_ONES,
    EVEN_ONES,
} extra;

/* Two columns after twelve taxa, or before them. */
static const struct {
    const char *label;
    const char *genus;
    const char *names;
    extra extras[2];
    bool shares;
    bool first;
    const char *fault;
    const char *answer;
} tables[] = {
    {"fractions beside counts",
     "Genus",
     "Crp,Zonulin",
     {WHOLE, FRACTIONS},
     .first = true,
     .fault = "taxa_in_doubt",
     .answer = "'columns.metadata', ['Crp', 'Zonulin']"},
    {"numbers beside shares",
     "Genus",
     "Zonulin,Leptin",
     {WHOLE, WHOLE},
     .shares = true,
     .fault = "taxa_in_doubt",
     .answer = "'columns.metadata', ['Zonulin', 'Leptin']"},
    {"words beside species",
     "Genus_sp",
     "Zonulin,Leptin",
     {WHOLE, WHOLE},
     .fault = "taxa_in_doubt",
     .answer = "'columns.metadata', ['Zonulin', 'Leptin']"},
    {"acids beside genera",
     "Genus",
     "Acetate,Butyrate",
     {WHOLE, WHOLE},
     .fault = "taxa_in_doubt",
     .answer = "'columns.metadata', ['Acetate', 'Butyrate']"},
    {"two more genera", "Genus", "Dorea,Blautia", .extras = {WHOLE, WHOLE}},
    {"a sum far from its parts",
     "Genus",
     "Dorea,Phylum",
     {WHOLE, FIRST_FOUR},
     .fault = "stacked_ranks"},
    {"a rank before the genera",
     "Genus",
     "Alpha,Omega",
     {FIRST_FOUR, LAST_EIGHT},
     .first = true,
     .fault = "stacked_ranks"},
    {"a rank whose parts are mixed",
     "Genus",
     "Alpha,Omega",
     {ODD_ONES, EVEN_ONES},
     .fault = "stacked_ranks"},
};

static void append_row(GString *text, GRand *random, int row)
{
    double counts[TAXA];
    double sums[EVEN_ONES + 1] = {0};
    for (int j = 0; j < TAXA; j++) {
        counts[j] = g_rand_int_range(random, 1, 900);
        sums[j < 4 ? FIRST_FOUR : LAST_EIGHT] += counts[j];
        sums[j % 2 == 1 ? ODD_ONES : EVEN_ONES] += counts[j];
    }
    g_autoptr(GString) extras = g_string_new(NULL);
    for (int k = 0; k < 2; k++) {
        sums[WHOLE] = g_rand_int_range(random, 10, 90);
        sums[FRACTIONS] = sums[WHOLE] + 0.5;
        g_string_append_printf(extras, ",%g", sums[tables[row].extras[k]]);
    }
    g_string_append(text, tables[row].first ? extras->str : "");
    for (int j = 0; j < TAXA; j++) {
        double total = tables[row].shares ? sums[ODD_ONES] + sums[EVEN_ONES] : 1;
        g_string_append_printf(text, ",%.4g", counts[j] / total);
    }
    g_string_append_printf(text, "%s\n", tables[row].first ? "" : extras->str);
}

START_TEST(columns_beside_the_taxa_are_asked_about)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int j = 0; j < TAXA; j++) {
        g_string_append_printf(names, ",%s%c", tables[_i].genus, 'a' + j);
    }
    g_autoptr(GString) text = g_string_new("sample,subject,day");
    g_string_append_printf(text, "%s,%s%s\n", tables[_i].first ? "" : names->str, tables[_i].names,
                           tables[_i].first ? names->str : "");
    for (int i = 0; i < SAMPLES; i++) {
        g_string_append_printf(text, "s%d,m%d,%d", i, i / 3, i % 3);
        append_row(text, random, _i);
    }
    g_autofree char *taxa = g_strconcat("taxa ", g_strdelimit(names->str + 1, ",", '|'), NULL);
    txs_check_case(&(txs_case){tables[_i].label, text->str, .alone = true, .spec = NONE,
                               .fault = tables[_i].fault, .answer = tables[_i].answer,
                               .lines = tables[_i].answer != NULL ? taxa : "scale counts"});
}
END_TEST

START_TEST(merged_cells_show_their_text_in_every_row)
{
    g_autofree char *rows =
        txs_test_sheet_xml("subject,drug,start,end\nm1,abx,0,1\n,spores,2,3\n,feed,0,1");
    g_autofree char *xml = g_strconcat(rows,
                                       "</sheetData><mergeCells><mergeCell ref='A2:A3'/>"
                                       "</mergeCells><sheetData>",
                                       NULL);
    g_autoptr(GBytes) workbook = txs_test_workbook((const char *const[]){xml, NULL}, false);
    txs_check_case(&(txs_case){
        "merged", .schedule_bytes = workbook,
        .lines = "course spores m1: 2 to 3 x1\n!course spores m2\ncourse feed m2: 0 to 1 x1"});
}
END_TEST

static const struct {
    const char *dataset; /* beside a spec with an `abundance` */
    const char *says;
} stored[] = {
    {"'spec': {'align': {}}, 'notices': [{'code': 'samples_empty', 'message': ''}]", "a baseline"},
    {"'spec': {'align': {'column': 'born'}}, 'notices': [{'code': 'samples_empty', 'message': ''}]",
     NULL},
    {"'spec': {'interventions': [{'after': 0}]}, 'notices': [{'code': 'dates_counted', 'message': "
     "''}]",
     "first date"},
    {"'spec': {}, 'num_subjects': 24, 'covariates': [{'levels': ['a', 'b', 'c', 'd']}]", "litters"},
    {"'spec': {'columns': {'group': null}}, 'num_subjects': 24, 'covariates': [{'levels': ['a', "
     "'b', 'c', 'd']}]",
     NULL},
    {"'spec': {}, 'num_samples': 20, 'notices': [{'code': 'samples_averaged', 'message': 'Averaged "
     "(18): a'}]",
     "another site"},
    {"'spec': {}, 'num_samples': 20, 'notices': [{'code': 'samples_averaged', 'message': 'Averaged "
     "(2): a'}]",
     NULL},
    {"'spec': {}, 'has_loads': true, 'files': [{'name': 'ps.RDS'}]", "R files"},
    {"'spec': {}, 'has_loads': true, 'files': [{'name': 'ps.RDS'}], 'randomised': false", NULL},
};

START_TEST(a_stored_study_says_when_to_import_it_again)
{
    g_autoptr(json_t) dataset = txs_test_json("{%s}", stored[_i].dataset);
    json_object_set_new(json_object_get(dataset, "spec"), "abundance", json_string("f"));
    txs_dataset_flag_outdated(dataset);
    const char *message = txs_json_get_text(
        txs_find_item(json_object_get(dataset, "notices"), "code", "import_again"), "message");
    ck_assert(stored[_i].says == NULL
                  ? message == NULL
                  : message != NULL && strstr(message, stored[_i].says) != NULL);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, structure_decides, 0, G_N_ELEMENTS(inputs));
    tcase_add_loop_test(cases, columns_beside_the_taxa_are_asked_about, 0, G_N_ELEMENTS(tables));
    tcase_add_test(cases, merged_cells_show_their_text_in_every_row);
    tcase_add_loop_test(cases, a_stored_study_says_when_to_import_it_again, 0,
                        G_N_ELEMENTS(stored));
}
