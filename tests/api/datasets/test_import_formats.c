/* Long tables, one table with both, stacked ranks, and profiles in an archive. */
#include "tests/api/datasets/fixture.h"

#include <string.h>

#define LONG(a1, a2, b1, b2)                                                                       \
    a1 "t1,10\n" a1 "t2,5\n" b2 "t3,9\n" a2 "t1,3\n" a2 "t3,1200\n" b1 "t1,7\n" b1 "t2,1\n" b1     \
       "t3,2\n" b2 "t2,4\n" b2 "t1,0\n"
#define BOTH(names, a1, a2, b1, b2)                                                                \
    .alone = true, .abundance = "sample,subject,time,drug," names "\na1,m1,0,0," a1                \
                                "\na2,m1,1.5,1," a2 "\nb1,m2,0,0," b1 "\nb2,m2,1.5,0," b2 "\n"
#define TREE                                                                                       \
    "id,a1,a2\nd__B,100,50\nd__B|g__G,60,50\nd__B|g__G|s__x,10,50\nd__B|g__H,30,0\nd__B|s__y,4,"   \
    "0\n"
#define BY_NAME "name,rank,a1,a2\nG,genus,10,20\nG x,species,6,15\nG y,species,4,4\n"

static const txs_case tables[] = {
    {"a long table", "sample,taxon id,n\n" LONG("a1,", "a2,", "b1,", "b2,"),
     .notice = "long_table"},
    {"a long table with another name for its values",
     "sample,OTU,copies\n" LONG("a1,", "a2,", "b1,", "b2,"), .notice = "long_table",
     .says = "copies"},
    {"a long table with its metadata",
     "Sample,subject,time,drug,OTU,Abundance\n" LONG("a1,m1,0,0,", "a2,m1,1.5,1,", "b1,m2,0,0,",
                                                     "b2,m2,1.5,0,"),
     .alone = true},
    {"a long table without sample ids",
     "subject,time,drug,OTU,count\n" LONG("m1,0,0,", "m1,1.5,1,", "m2,0,0,", "m2,1.5,0,"),
     .alone = true, .lines = "sample m1_1.5 m1 1.5: t1=3 t3=1200\nintervention drug: 0 1 0 0"},
    {"psmelt's ranks",
     "OTU,Sample,Abundance,Family,Genus\nt1,a1,5,F,G\nt2,a1,3,F,NA\nt1,a2,1,F,G\n",
     .lines = "labels G|unclassified F\nsample a1 m1 0: t1=5 t2=3"},
    {"two columns of values", "sample;OTU;share;count\na1;t1;0,25;1\na1;t2;0,75;3\na2;t1;1;8\n",
     .spec = "'columns': {'abundance': 'share'}", .lines = "sample a1 m1 0: t1=0.25 t2=0.75"},
    {"a long table with a total",
     "sample,taxon,n\n" LONG("a1,", "a2,", "b1,", "b2,") "Total,,1241\n", .notice = "accounted",
     .says = "totals (total 1241)"},
    {"a sample at two times", "sample,subject,day,OTU,count\na,m,0,t1,1\na,m,0,t2,1\na,m,7,t3,1\n",
     .alone = true, .fault = "changes_within_sample", .row = 4, .column = "day"},
    {"a pair twice", "sample,genus,count\na1,G,1\na2,G,2\na1,G,3\n", .fault = "repeated_value",
     .says = "a1"},
    {"a word among a long table's values", "sample,OTU,count\na1,t1,1\na1,t2,2\na2,t1,few\n",
     .fault = "not_a_number", .row = 4, .column = "count"},
    {"sylph's profile",
     "Sample_file\tGenome_file\tTaxonomic_abundance\tSequence_abundance\nr/"
     "a1.fq\tg1.fna\t60.5\t1\nr/a1.fq\tg2.fna\t39.5\t2\nr/a2.fq\tg1.fna\t100\t3\n",
     .spec = "'match_ids': 'path'", .lines = "sample a1 m1 0: g1.fna=60.5 g2.fna=39.5"},

    {"one table with both", BOTH("t1,t2,t3", "10,5,0", "3,0,1200", "7,1,2", "0,4,9"),
     .notice = "metadata_in_abundances", .says = "from t1 to t3"},
    {"numbers that are not named as the taxa are",
     BOTH("crp,t1,t2,t3,t4", "7,1,2,3,5", "8,1,2,3,5", "9,1,2,3,5", "9,1,2,3,5"),
     .lines = "taxa t1|t2|t3|t4\ncolumn crp: 7 8 9 9"},
    {"numbers that are said to be metadata", BOTH("Glucose,Blautia", "7,1", "8,2", "9,3", "9,4"),
     .spec = "'columns': {'metadata': ['Glucose']}", .lines = "taxa Blautia"},
    {"a taxon with a word of metadata in its name",
     BOTH("Blautia una,Dorea sp. CT,Blautia dua", "1,2,3", "2,3,4", "1,1,1", "4,1,3"),
     .lines = "taxa Blautia dua|Blautia una|Dorea sp. CT"},
    {"a rare taxon with an odd name",
     BOTH("Blautia,Dorea,Roseburia,Alistipes,ph2", "1,2,3,9,0", "2,3,4,1,17", "1,1,1,5,0",
          "4,1,3,2,0"),
     .lines = "taxa Alistipes|Blautia|Dorea|Roseburia|ph2"},
    {"no metadata to guess",
     BOTH("x,t1,t2,t3,t4", "7,1,2,3,5", "8,1,2,3,5", "9,1,2,3,5", "9,1,2,3,5"),
     .spec = "'columns': {'metadata': []}", .lines = "taxa t1|t2|t3|t4|x"},
    {"a bar plot's table",
     "index,k__B;g__G,Unassigned;__,k__B;g__H,mass\na1,1,5,2,20\na2,3,5,4,21\n",
     .lines = "labels G|H"},
    {"one table without sample ids", "mouse,day,drug,t1\n1,0,0,5\n1,7,1,6\n2,0,0,7\n",
     .alone = true, .lines = "sample 1_7 1 7: t1=6\nsubjects 1|2"},
    {"one table given twice", "id,subject,time,drug,t1\na1,m,0,0,5\na2,m,1,1,6\n",
     "id,subject,time,drug,t1\na1,m,0,0,5\na2,m,1,1,6\n", .lines = "taxa t1\n!column"},

    {"reads that stop above species", TREE, .notice = "unresolved_kept",
     .lines = "sample a1 m1 0: d__B=6 d__B|g__G=50 d__B|g__G|s__x=10 d__B|g__H=30 "
              "d__B|s__y=4\nsample a2 m1 1.5: d__B|g__G|s__x=50"},
    {"a species without its genus", TREE, .spec = "'level': 'genus'",
     .lines = "sample a1 m1 0: d__B=10 d__B|g__G=60 d__B|g__H=30"},
    {"every row as it stands", TREE, .spec = "'level': 'all'",
     .lines = "sample a2 m1 1.5: d__B=50 d__B|g__G=50 d__B|g__G|s__x=50"},
    {"shares that were rounded",
     "id,a1,a2\nk__B,100,100\nk__B|g__G,33.33,50\nk__B|g__H,33.33,50\nk__B|g__I,33.33,0\n",
     .lines = "labels G|H|I"},
    {"a stack without prefixes", "id,a1,a2\nBacteria,9,5\nBacteria|P,4,5\nBacteria|Q,5,0\n",
     .lines = "taxa Bacteria|P|Bacteria|Q", .notice = "level_chosen", .says = "phylum"},
    {"ranks without lineages", BY_NAME, .fault = "stacked_ranks", .field = "level",
     .choice = "genus"},
    {"ranks without lineages, one chosen", BY_NAME, .spec = "'level': 'species'",
     .lines = "taxa G x|G y"},
    {"subtotals without a name",
     "id,a1,a2,b1\nF,5,9,4\nx,2,8,1\ny,3,1,3\nE,7,6,30\nv,1,2,10\nw,6,4,20\n",
     .fault = "stacked_ranks", .says = "E and F", .choice = "all"},
    {"a total without a name",
     "id,a1,a2,b1,b2\nall reads,15,1203,10,13\nt1,10,3,7,0\nt2,5,0,1,4\nt3,0,1200,2,9\n",
     .notice = "totals_dropped", .says = "all reads"},
    {"taxpasta with NCBI's clades",
     "taxonomy_id,name,rank,lineage,a1,a2\n0,,,,70,70\n2,Bacteria,superkingdom,cellular "
     "organisms;Bacteria,9,5\n7,Terra,clade,cellular organisms;Bacteria;Terra,9,5\n"
     "8,Gen,genus,cellular organisms;Bacteria;Terra;Gen,9,5\n9,Gen sp,species,cellular "
     "organisms;Bacteria;Terra;Gen;Gen sp,7,5\n",
     .lines = "ranks kingdom|genus|species\nlineage Bacteria|Gen|Gen sp\nsample a1 m1 0: 8=2 9=7"},
    {"taxpasta's direct counts",
     "taxonomy_id,name,rank,lineage,a1,a2\n0,,,,70,70\n8,Gen,genus,Gen,1,2\n9,Gen "
     "sp,species,Gen;Gen sp,7,5\n",
     .lines = "sample a1 m1 0: 8=1 9=7", .notice = "unassigned_dropped"},
    {"HUMAnN",
     "# "
     "Pathway\ta1\ta2\nUNMAPPED\t90.5\t80\nUNINTEGRATED\t70\t60\nUNINTEGRATED|"
     "unclassified\t70\t60\nP: one\t40.5\t50\nP: one|g__G.s__G_x\t45\t20\n",
     .lines = "scale relative\ntaxa P: one", .notice = "strata_dropped"},
    {"HUMAnN's strata alone",
     "# "
     "Pathway\ta1\ta2\nUNINTEGRATED|unclassified\t70\t60\nP|unclassified\t4\t5\nP|g__G.s__G_"
     "x\t45\t20\n",
     .lines = "taxa P|g__G.s__G_x|P|unclassified"},
    {"EMU",
     "genus\tfamily\tsuperkingdom\ta1\ta2\nG\tF\tBacteria\t50.5\t\nH\tF\tBacteria\t\t70."
     "25\n\t\t\t3\t3\n",
     .lines = "labels G|H\nsample a2 m1 1.5: d__Bacteria;f__F;g__H=70.25"},
    {"a row of unclassified reads",
     "id,a1,a2,b1,b2\nUnclassified,5,5,5,5\nt1,10,3,7,0\nt2,5,0,1,4\nt3,0,1200,2,9\n",
     .notice = "unassigned_dropped"},
    {"merged reports with names like the default ones",
     "#S1\tx.txt\n#S2\ty.txt\n#perc\ttot_all\ttot_lvl\t1_all\t1_lvl\t2_all\t2_lvl\tlvl_"
     "type\ttaxid\tname\n"
     "90\t18\t0\t10\t0\t8\t0\tR\t1\troot\n90\t18\t18\t10\t10\t8\t8\tG\t5\t  G\n",
     "id,subject,time,drug\nS1,m1,0,0\nS2,m1,1,1\n", .lines = "sample S2 m1 1: g__G=8"},
    {"merged Kraken reports",
     "#Number of Samples: "
     "2\n#S1\ta1\n#a2\tother.txt\n#perc\ttot_all\ttot_lvl\t1_all\t1_lvl\t2_all\t2_lvl\tlvl_"
     "type\ttaxid\tname\n"
     "10\t2\t2\t2\t2\tU\t0\tunclassified\n90\t18\t0\t10\t0\t8\t0\tR\t1\troot\n90\t18\t6\t10\t"
     "6\t8\t0\tG\t5\t  G\n60\t12\t12\t4\t4\t8\t8\tS\t6\t    G x\n",
     .lines = "sample a1 m1 0: g__G=6 g__G;s__G x=4\nsample a2 m1 1.5: g__G;s__G x=8"},
};

START_TEST(tables_are_understood)
{
    txs_check_case(&tables[_i]);
}
END_TEST

#define KRAKEN_START                                                                               \
    "1.0\t1\t1\tU\t0\tunclassified\n99\t99\t0\tR\t1\troot\n99\t99\t0\tD\t2\t Bacteria\n"
#define METAPHLAN_START                                                                            \
    "#mpa_vJan\n#metaphlan in.fq\n#100 reads "                                                     \
    "processed\n#SampleID\tMetaphlan_Analysis\n#clade_name\tNCBI_tax_id\trelative_"                \
    "abundance\tadditional_species\n"
#define SYLPH_START                                                                                \
    "#SampleID\tx.fq\tTaxonomies_used:[]\nclade_name\trelative_abundance\tsequence_"               \
    "abundance\tANI (if strain-level)\n"
#define BRACKEN_START                                                                              \
    "name\ttaxonomy_id\ttaxonomy_lvl\tkraken_assigned_reads\tadded_reads\tnew_est_"                \
    "reads\tfraction_total_reads\n"

static const struct {
    const char *first;
    const char *second;
    txs_case expected;
} profiles[] = {
    {KRAKEN_START "60\t60\t10\tF\t3\t  F\n50\t50\t0\t-\t4\t   group\n50\t50\t50\tG\t5\t    "
                  "G\n39\t39\t9\t-\t6\t  others\n30\t30\t30\tG\t7\t   H\n",
     KRAKEN_START "99\t99\t90\tG\t7\t  H\n9\t9\t9\tG1\t8\t   subgenus\n",
     {"Kraken", .lines =
                    "sample a1 m1 0: d__Bacteria=9 d__Bacteria;f__F=10 d__Bacteria;f__F;g__G=50 "
                    "d__Bacteria;g__H=30\nsample a2 m1 1.5: d__Bacteria;g__H=99"}},
    {METAPHLAN_START "k__B\t2\t100.0\t\nk__B|s__x\t2|3\t75.5\t\nk__B|s__y\t2|4\t24.5\t\n",
     METAPHLAN_START "k__B\t2\t100.0\t\nk__B|s__y\t2|4\t100.0\t\n",
     {"MetaPhlAn", .lines = "scale relative\nsample a1 m1 0: k__B|s__x=75.5 k__B|s__y=24.5\nsample "
                            "a2 m1 1.5: k__B|s__y=100"}},
    {BRACKEN_START "Gen one\t5\tS\t1\t9\t10\t1\n",
     BRACKEN_START "Gen two\t6\tS\t2\t2\t4\t0.5\nGen one\t5\tS\t1\t3\t4\t0.5\n",
     {"Bracken", .lines = "labels Gen one|Gen two\nranks genus|species\nsample a1 m1 0: 5=10",
      .notice = "profiles_read", .says = "new_est_reads"}},
    {"tax_id\tabundance\tspecies\tgenus\testimated counts\n5\t1.0\tG "
     "x\tG\t40.5\nunassigned\t0.0\t\t\t7\n",
     "tax_id\tabundance\tspecies\tgenus\testimated counts\n6\t1.0\tG y\tG\t50\n",
     {"EMU", .lines = "labels G x|G y\nsample a1 m1 0: 5=40.5"}},
    {"# Pathway\ta1_Abundance\nUNMAPPED\t5.5\nP\t40.5\nP|unclassified\t30\n",
     "# Pathway\ta2_Abundance\nUNMAPPED\t5.5\nQ\t70\n",
     {"HUMAnN", .lines = "taxa P|Q"}},
    {SYLPH_START "d__B\t100.00010000000002\t99\tNA\nd__B|s__x\t100.0\t99\tNA\nd__B|s__x|t__1\t100."
                 "0\t99\t98.5\n",
     SYLPH_START "d__B\t99,5\t99\tNA\nd__B|s__y\t99,5\t99\tNA\n",
     {"sylph-tax", .lines = "labels x|y\nsample a2 m1 1.5: d__B|s__y=99.5"}},
    {"t1\t10\nt2\t5\n",
     "t1\t3\nt3\t1200\n",
     {"no header", .lines = "sample a1 m1 0: t1=10 t2=5\nsample a2 m1 1.5: t1=3 t3=1200"}},
    {"100\t12\t12\tU\t0\tunclassified\n",
     KRAKEN_START "99\t99\t99\tG\t7\t  H\n",
     {"a blank", .lines = "samples a2", .notice = "samples_empty", .says = "a1"}},
    {KRAKEN_START "50\t50\t0\tF\t3\t  F\n24\t24\t24\tS\t4\t   x\n25\t25\t25\tS\t5\t   "
                  "y\n49\t49\t49\tS\t6\t  z\n",
     KRAKEN_START "99\t99\t99\tS\t6\t  z\n",
     {"Bracken's rounding",
      .lines = "taxa d__Bacteria;f__F;s__x|d__Bacteria;f__F;s__y|d__Bacteria;s__z"}},
    {"99\t99\t0\tR\t1\troot\n90\t90\t0\tR1\t9\t cellular organisms\n90\t90\t10\tR2\t2\t  Bacteria\n"
     "80\t80\t80\tG\t7\t   H\n9\t9\t0\tR1\t3\t Viruses\n9\t9\t0\tR2\t4\t  "
     "Riboviria\n9\t9\t9\tG\t5\t   V\n",
     KRAKEN_START "99\t99\t99\tG\t7\t  H\n",
     {"domains without a rank",
      .lines = "sample a1 m1 0: d__Bacteria=10 d__Bacteria;g__H=80 d__Viruses;g__V=9"}},
    {KRAKEN_START "99\t99\t0\tK\t8\t  Bacillati\n99\t99\t99\tG\t7\t   H\n",
     KRAKEN_START "99\t99\t99\tG\t7\t  H\n",
     {"two of Kraken's databases", .fault = "mixed_databases"}},
    {METAPHLAN_START "k__B\t2\t100.0\t\n",
     "#mpa_vOct22\n#clade_name\trelative_abundance\nk__B\t100.0\n",
     {"two of MetaPhlAn's", .fault = "mixed_databases", .says = "with mpa_vOct22"}},
    {KRAKEN_START,
     BRACKEN_START "Gen one\t5\tS\t1\t9\t10\t1\n",
     {"two kinds", .fault = "mixed_profiles"}},
    {KRAKEN_START "9\t9\t9\n",
     KRAKEN_START,
     {"a report cut short", .fault = "damaged_file", .row = 4}},
    {"taxon\tx\ty\nt1\t1\t2\n",
     "taxon\tx\ty\nt1\t1\t2\n",
     {"unknown columns", .fault = "missing_column", .field = "columns.abundance", .choice = "y"}},
};

START_TEST(an_archive_holds_a_profile_per_sample)
{
    g_autoptr(GBytes) first = txs_test_text(profiles[_i].first);
    g_autoptr(GBytes) plain = txs_test_text(profiles[_i].second);
    g_autoptr(GBytes) second = txs_test_gzip(plain);
    g_autoptr(GBytes) zip =
        txs_test_zip((const char *const[]){"run/a1.report.txt", "__MACOSX/run/._a1.report.txt",
                                           "run/README", "run/a2.report.txt", NULL},
                     (GBytes *const[]){first, plain, plain, second}, true);
    txs_case input = profiles[_i].expected;
    input.abundance_bytes = zip;
    txs_check_case(&input);
}
END_TEST

START_TEST(other_files_may_stand_among_the_profiles)
{
    g_autoptr(GBytes) profile = txs_test_text("taxon\tcount\nt1\t5\nt2\t7\n");
    g_autoptr(GBytes) header = txs_test_text("taxon\tcount\n");
    g_autoptr(GBytes) empty = txs_test_text("");
    g_autoptr(GBytes) zip =
        txs_test_zip((const char *const[]){"a1_rel.tsv", "a1_rel-over-0.1.tsv", "a2_rel.tsv",
                                           "a2_rel-over-0.1.tsv", "b1_rel.tsv", "b2_rel.tsv", NULL},
                     (GBytes *const[]){profile, profile, profile, profile, header, empty}, true);
    txs_check_case(&(txs_case){"second outputs", .abundance_bytes = zip, .lines = "samples a1|a2",
                               .notice = "samples_without_metadata",
                               .says = "a1_rel-over-0.1.tsv"});
    txs_check_case(&(txs_case){"blanks", .abundance_bytes = zip, .lines = "samples a1|a2",
                               .notice = "samples_empty", .says = "b1 and b2"});
}
END_TEST

/* The tests run under the C locale. */
START_TEST(names_and_frames_of_any_kind_are_unpacked)
{
    g_autoptr(GBytes) table = txs_test_text(txs_clean_abundance);
    g_autoptr(GBytes) plain =
        txs_test_zip((const char *const[]){"donnXXes.csv", NULL}, &table, false);
    size_t size = 0;
    guint8 *bytes = g_bytes_unref_to_data(g_steal_pointer(&plain), &size);
    static const guint8 accented[] = {0xc3, 0xa9};
    for (guint8 *at = bytes; (at = memmem(at, size - (size_t)(at - bytes), "XXes", 4)) != NULL;) {
        memcpy(at, accented, sizeof accented);
    }
    const guint8 marked_utf8 = 8;
    bytes[7] |= marked_utf8;
    ((guint8 *)memmem(bytes, size, "PK\1\2", 4))[9] |= marked_utf8;
    g_autoptr(GBytes) zip = g_bytes_new_take(bytes, size);
    txs_check_case(&(txs_case){"an accent in a zip", .abundance_bytes = zip});

    /* A frame to skip, and one with a single block that is stored as it is. */
    static const char frames[] = "\x50\x2a\x4d\x18\4\0\0\0skip\x28\xb5\x2f\xfd\x20";
    size_t length = strlen(txs_clean_abundance);
    const char block[] = {(char)length, (char)(length << 3 | 1), (char)(length >> 5), 0};
    GString *packed =
        g_string_append_len(g_string_new_len(frames, sizeof frames - 1), block, sizeof block);
    g_autoptr(GBytes) zstd = g_string_free_to_bytes(g_string_append(packed, txs_clean_abundance));
    txs_check_case(&(txs_case){"zstd with a skippable frame", .abundance_bytes = zstd});
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, tables_are_understood, 0, G_N_ELEMENTS(tables));
    tcase_add_loop_test(cases, an_archive_holds_a_profile_per_sample, 0, G_N_ELEMENTS(profiles));
    tcase_add_test(cases, other_files_may_stand_among_the_profiles);
    tcase_add_test(cases, names_and_frames_of_any_kind_are_unpacked);
}
