/* Subjects, times, interventions and covariates, as labs record them. */
#include "tests/api/datasets/fixture.h"

#define TIMES(name, a1, a2, b1, b2)                                                                \
    .samples = "sample;subject;" name ";drug\na1;m1;" a1 ";0\na2;m1;" a2 ";1\nb1;m2;" b1           \
               ";0\nb2;m2;" b2 ";0\n"
#define WITH(names, a1, a2, b1, b2)                                                                \
    .samples = "sample,subject,time," names "\na1,m1,0," a1 "\na2,m1,2," a2 "\nb1,m2,0," b1        \
               "\nb2,m2,2," b2 "\n"
#define ARMS WITH("diet", "Inulin", "Inulin", "Control", "Control")
#define SITES WITH("drug,body_site", "0,gut", "1,skin", "1,gut", "0,skin")
#define TWINS .samples = "id,subject,time,drug\na1,m1,0,0\na2,m1,1,1\nb1,M1,2,0\n"
#define IDS(a1, a2, b1, b2)                                                                        \
    .abundance = "id,t1,t2\n" a1 ",1,2\n" a2 ",3,4\n" b1 ",5,6\n" b2 ",7,8\n"
#define NO_COLUMNS "'interventions': []"

/* Four subjects, with two samples each or four. */
#define EIGHT                                                                                      \
    .abundance = "id,t1,t2\na,1,2\nb,1,2\nc,1,2\nd,1,2\ne,1,2\nf,1,2\ng,1,2\nh,1,2\n"              \
                 "i,1,2\nj,1,2\nk,1,2\nl,1,2\nm,1,2\nn,1,2\no,1,2\np,1,2\n"
#define MOVING                                                                                     \
    EIGHT, .samples =                                                                              \
               "id,subject,time,drug,cage\na,m1,0,0,A\nb,m1,1,1,A\nc,m2,0,0,A\nd,m2,1,0,B\n"       \
               "e,m3,0,0,C\nf,m3,1,1,B\ng,m4,0,0,D\nh,m4,1,0,D\n"
#define FOUR_ARMS                                                                                  \
    EIGHT, .samples =                                                                              \
               "id,subject,time,diet\na,m1,0,chow\nb,m1,1,chow\nc,m2,0,fibre\nd,m2,1,fibre\n"      \
               "e,m3,0,fat\nf,m3,1,fat\ng,m4,0,water\nh,m4,1,water\n"
#define PERIODS(subject, a, b, c, d, one, two, t2, t3, before)                                     \
    a "," subject ",0,1," one "," before "\n" b "," subject ",4,1," one ",end\n" c "," subject     \
      "," t2 ",2," two "," before "\n" d "," subject "," t3 ",2," two ",end\n"
#define CROSSOVER(other, t2, t3, before)                                                           \
    EIGHT, .samples = "id,participant,week,period,diet,stage\n" PERIODS(                           \
               "m1", "a", "b", "c", "d", "fibre", "placebo", t2, t3, before)                       \
               PERIODS("m2", "e", "f", "g", "h", "placebo", "fibre", t2, t3, before)               \
                   PERIODS("m3", "i", "j", "k", "l", "fibre", other, t2, t3, before)               \
                       PERIODS("m4", "m", "n", "o", "p", other, "fibre", t2, t3, before)
#define FIBRE(more) "'interventions': [{'column': 'diet', 'level': 'fibre'" more "}]"
#define SEQUENCES(one, two) WITH("period,order", "P1," one, "P2," one, "P1," two, "P2," two)
#define BY_SEQUENCE(list)                                                                          \
    "'interventions': [{'column': 'order', 'level': 'fibre', 'sequences': " list "}]"
#define CROSSED "intervention fibre: 0 1 0 0 0 0 0 1 0 1 0 0 0 0 0 1"

static const txs_case times[] = {
    {"negative and fractional", TIMES("time", "-2", "-0.25", "\u22121", "1e1"),
     .lines = "all times: -2 -0.25 -1 10\n!unit"},
    {"in hours", TIMES("Time (h)", "0", "36", "0", "12"),
     .lines = "all times: 0 36 0 12\nunit hour"},
    {"in the order of numbers", TIMES("week", "10", "9", "0", "1"),
     .lines = "samples a2|a1|b1|b2\nintervention drug: 1 0 0 0\nunit week"},
    {"dates", TIMES("date", "2024-02-28", "2024/03/01", "28-Feb-24", "March 2, 2024"),
     .lines = "all times: 0 2 0 3\nunit day", .notice = "dates_counted", .says = "2024-02-28"},
    {"dates without separators", TIMES("date", "20231231", "20240101", "20231231", "20240201"),
     .lines = "all times: 0 1 0 32"},
    {"dates with hours and zones",
     TIMES("date", "2024-01-01T08:00Z", "2024-01-01 8:30 PM", "2024-01-01T10:00+02:00",
           "2024-01-02"),
     .spec = "'time_unit': 'hours'", .lines = "all times: 0 12.5 0 16\nunit hour"},
    {"dates that show their order", TIMES("date", "01/02/2024", "13/02/2024", "1/2/24", "3.2.2024"),
     .lines = "all times: 0 12 0 2"},
    {"dates that read both ways",
     TIMES("date", "01/02/2024", "01/03/2024", "01/02/2024", "01/04/2024"),
     .fault = "ambiguous_date", .field = "date_order", .choice = "month_day", .row = 2},
    {"month first", TIMES("date", "01/02/2024", "01/03/2024", "01/02/2024", "01/04/2024"),
     .spec = "'date_order': 'month_day'", .lines = "all times: 0 1 0 2"},
    {"day first", TIMES("date", "01/02/2024", "01/03/2024", "01/02/2024", "01/04/2024"),
     .spec = "'date_order': 'day_month'", .lines = "all times: 0 29 0 60"},
    {"dates in both orders", TIMES("date", "13/02/2024", "14/02/2024", "02/13/2024", "1/1/2024"),
     .fault = "not_a_date", .row = 4},
    {"a day that does not exist",
     TIMES("date", "2023-02-27", "2023-02-29", "2023-02-27", "2023-03-01"), .fault = "not_a_date",
     .row = 3},
    {"dates that lost their format", TIMES("date", "45355", "45362", "2024-03-04", "45369"),
     .spec = "'schedule': [{'name': 'abx', 'start': 45358}]",
     .lines = "all times: 0 7 0 14\nunit day\ncourse abx m1: 3 to inf x1",
     .notice = "dates_from_serials"},
    {"hours and minutes", TIMES("elapsed days", "0:00", "36:00", "-6:00", "12:00:00"),
     .spec = "'columns': {'time': 'elapsed days'}", .lines = "all times: 0 1.5 -0.25 0.5\nunit day",
     .notice = "durations_read"},
    {"times of day beside dates",
     TIMES("time;date", "9:00;2024-01-01", "8:00;2024-01-02", "9:00;2024-01-01", "9:30;2024-01-02"),
     .fault = "ambiguous_column", .field = "columns.time", .choice = "date"},
    {"words", TIMES("visit", "baseline", "week6", "baseline", "week12"), .fault = "time_words",
     .field = "time_map", .choice = "week12"},
    {"words with a map", TIMES("visit", "baseline", "week6", "baseline", "12"),
     .spec = "'time_map': {'baseline': 0, 'week6': 6}", .lines = "all times: 0 6 0 12"},
    {"a word that the map lacks", TIMES("visit", "baseline", "week6", "baseline", "12"),
     .spec = "'time_map': {'baseline': 0}", .fault = "time_words", .row = 3},
    {"many times missing", TIMES("day", "0", "1", "", "1"), .fault = "empty_cell", .row = 4},
    {"no time column", TIMES("when", "0", "1", "0", "1"), .fault = "missing_column",
     .field = "columns.time", .choice = "when"},
    {"two time columns", TIMES("day;week", "0;0", "7;1", "0;0", "7;1"), .fault = "ambiguous_column",
     .field = "columns.time", .choice = "week"},
    {"a day beside a date",
     TIMES("day;date", "0;2024-01-01", "7;2024-01-08", "0;2024-02-01", "7;2024-02-08"),
     .lines = "all times: 0 7 0 7"},
    {"aligned to a birth", TIMES("week", "30", "41", "0.1", "0.3"),
     .subjects = "subject,birth\nm1,39\nm2,0.1\n", .spec = "'align': {'column': 'birth'}",
     .lines = "all times: -9 2 0 0.2"},
    {"aligned to a date", TIMES("date", "2024-01-01", "2024-01-08", "2024-02-01", "2024-02-08"),
     .subjects = "subject,born\nm1,2023-12-31\nm2,2024-02-03\n",
     .spec = "'align': {'column': 'born'}", .lines = "all times: 1 8 -2 5"},
    {"aligned to the first sample", TIMES("day", "3", "5", "10", "11"), .spec = "'align': {}",
     .lines = "all times: 0 2 0 1"},
    {"aligned to a phase", WITH("drug", "no", "yes", "yes", "yes"),
     .spec = "'align': {'column': 'drug', 'level': 'yes'}", .lines = "all times: -2 0 0 2"},
    {"a subject without an event", .spec = "'align': {'column': 'drug', 'level': 1}",
     .fault = "no_event", .says = "m2"},
};

static const txs_case subjects[] = {
    {"one of two columns fits",
     .samples = "id,mouse,mouse_id,time,drug\na1,1,m1,0,0\na2,1,m1,1,1\nb1,1,m2,0,0\nb2,1,m2,1,0\n",
     .lines = "subjects m1|m2", .notice = "column_guessed", .says = "mouse_id"},
    {"both columns fit",
     .samples = "id,mouse,mouse_id,time,drug\na1,1,m1,0,0\na2,1,m1,1,1\nb1,2,m2,0,0\nb2,2,m2,1,0\n",
     .fault = "ambiguous_column", .field = "columns.subject", .choice = "mouse"},
    {"mouse numbers that repeat across cages",
     .samples = "id,mouse,cage,time,drug\na1,1,A,0,0\na2,1,A,1,1\nb1,1,B,0,0\nb2,1,B,1,0\n",
     .fault = "ambiguous_column", .field = "columns.subject"},
    {"two columns together",
     .samples = "id,mouse,cage,time,drug\na1,1,A,0,0\na2,1,A,1,1\nb1,1,B,0,0\nb2,1,B,1,0\n",
     .spec = "'columns': {'subject': ['cage', 'mouse']}", .lines = "subjects A:1|B:1\n!suspected"},
    {"a misspelt column", .spec = "'columns': {'subject': 'subjekt'}", .fault = "unknown_column",
     .field = "columns.subject", .choice = "subject"},
    {"merged cells", .samples = "id,subject,time,drug\na1,m1,0,0\na2,,1,1\nb1,m2,0,0\nb2,,1,0\n",
     .fault = "empty_cell", .row = 3, .column = "subject"},
    {"two samples at one time", TIMES("time", "0", "1", "1", "1.0"), .lines = "samples a1|a2|b1|b2",
     .notice = "samples_averaged", .says = "b1 and b2"},
    {"two body sites at one time",
     .samples = "id,subject,time,drug,body-site\na1,m1,0,0,gut\na2,m1,0,0,skin\nb1,m1,1,1,gut\n",
     .fault = "several_sites", .field = "keep.body-site", .choice = "gut"},
    {"two body sites at other times", SITES, .spec = "'columns': {'subject': 'subject'}",
     .fault = "several_sites"},
    {"one body site of two", SITES, .spec = NO_COLUMNS ", 'keep': {'body_site': 'gut'}",
     .lines = "samples a1|b1", .notice = "samples_not_kept", .says = "a2 and b2"},
    {"two body sites as one series", SITES, .spec = "'categorical': ['body_site']",
     .lines = "samples a1|a2|b1|b2"},
    {"a body site that none has", SITES, .spec = "'keep': {'body_site': ['gut', 'nose']}",
     .fault = "unknown_level", .field = "keep.body_site", .choice = "skin"},
    {"mouse numbers that repeat, in a stated column",
     .samples = "id,mouse,experiment,time,drug\na1,1,A,0,0\na2,1,A,1,1\nb1,1,B,0,0\nb2,1,B,1,1\n",
     .spec = "'columns': {'subject': 'mouse'}", .fault = "ambiguous_column",
     .answer = "'columns.subject', ['experiment', 'mouse']", .lines = "subjects A:1|B:1"},
    {"a sample left out, with its fault", "id,t1\na1,1\na2,2\nb1,failed\nb2,4\n",
     .spec = "'exclude': {'samples': ['b1']}", .lines = "samples a1|a2|b2",
     .notice = "samples_excluded"},
    {"a subject left out, with its fault", TIMES("day", "0", "1", "0", "soon"),
     .spec = "'exclude': {'subjects': ['m2']}", .lines = "samples a1|a2"},
    {"a misspelt subject to leave out", .spec = "'exclude': {'subjects': ['m3']}",
     .fault = "unknown_subject", .field = "exclude.subjects"},
    {"subject and day in the ids", IDS("E1_D0", "E1_D8", "E10_D-1", "E10_D42"), .alone = true,
     .spec = NO_COLUMNS, .lines = "subjects E1|E10\nall times: 0 8 -1 42\nunit day",
     .notice = "ids_split", .says = "{subject}_D{day}"},
    {"a dash before each week", "taxon,A-wk-0,A-wk-2,B-wk-0,B-wk-2\nt1,1,2,3,4\n", .alone = true,
     .spec = NO_COLUMNS, .lines = "subjects A|B\nall times: 0 2 0 2\nunit week"},
    {"ids that may hold visits", IDS("A.1", "A.2", "B.1", "B.2"), .alone = true, .spec = NO_COLUMNS,
     .fault = "missing_column", .field = "id_pattern", .choice = "{subject}.{time}"},
    {"ids by a pattern", IDS("x-abx-A.1", "y-abx-A.2", "x-no-B.1", "z-no-B.2"), .alone = true,
     .spec = "'id_pattern': '*-{arm}-{subject}.{week}', 'interventions': [{'column': 'arm', "
             "'level': 'abx', 'after': 1}]",
     .lines = "subjects A|B\ncourse abx A: 1 to inf x1\n!course abx B"},
    {"a pattern that the ids do not follow", .spec = "'id_pattern': '{who}_{when}'",
     .fault = "invalid_value", .field = "id_pattern"},
    {"ids that tell nothing", .alone = true, .fault = "missing_field", .field = "samples"},
    {"a subject with one sample",
     .samples = "id,subject,time,drug\na1,m1,0,0\na2,m1,1,1\nb1,m2,0,0\n",
     .lines = "subjects m1|m2", .notice = "single_sample_subjects", .says = ": m2."},
    {"names that differ in case", TWINS, .fault = "differ_in_case", .field = "letter_case",
     .choice = "merge"},
    {"names that differ in case, kept apart", TWINS, .spec = "'letter_case': 'keep'",
     .lines = "subjects M1|m1"},
    {"names that differ in case, merged", TWINS, .spec = "'letter_case': 'merge'",
     .lines = "subjects m1"},
};

static const txs_case interventions[] = {
    {"yes and no", WITH("drug", "No", "YES", "n", "FALSE"), .lines = "intervention drug: 0 1 0 0"},
    {"a dose with a gap", WITH("drug", "0", "2.5", "NA", "10"),
     .lines = "intervention drug: 0 2.5 NA 10", .notice = "readings_missing", .says = "b1"},
    {"a dose with a unit", WITH("drug", "0", "5 mg", "0", "10"), .fault = "not_a_number", .row = 3},
    {"blanks for untreated", WITH("drug", "", "x", "", "x"), .fault = "empty_cell",
     .says = "unknown"},
    {"phases", WITH("drug", "pre", "abx", "pre", "washout"),
     .lines = "intervention abx: 0 1 0 0\nintervention washout: 0 0 0 1\n!intervention pre",
     .notice = "labels_encoded", .says = "reference pre"},
    {"phases with a reference", WITH("drug", "pre", "abx", "pre", "washout"),
     .spec = "'interventions': [{'column': 'drug', 'reference': 'washout'}]",
     .lines = "intervention pre: 1 0 1 0\n!intervention washout"},
    {"phases that begin together", WITH("drug", "A", "B", "B", "A"), .fault = "ambiguous_reference",
     .field = "interventions[0].reference", .choice = "B"},
    {"one phase", WITH("drug", "pre", "abx", "pre", "washout"),
     .spec = "'interventions': [{'column': 'drug', 'level': 'abx'}]",
     .lines = "intervention abx: 0 1 0 0\n!intervention washout", .notice = "labels_pooled"},
    {"phases in two cases", WITH("drug", "pre", "abx", "pre", "ABX"),
     .lines = "intervention abx: 0 1 0 1", .notice = "labels_merged", .says = "ABX = abx"},
    {"a phase in letters of full width", WITH("drug", "pre", "abx", "pre", "ａｂｘ"),
     .lines = "intervention ａｂｘ: 0 1 0 1", .notice = "labels_merged"},
    {"an arm without a start", ARMS, .spec = "'interventions': ['diet']",
     .fault = "arm_without_start", .field = "interventions[0].after"},
    {"an arm of zeros and ones", WITH("drug", "1", "1", "0", "0"), .fault = "arm_without_start"},
    {"an arm with a start", ARMS,
     .spec =
         "'interventions': [{'name': 'inulin', 'column': 'diet', 'level': 'Inulin', 'after': 0}]",
     .lines = "course inulin m1: 0 to inf x1\n!course inulin m2\n!covariate"},
    {"an arm with an unknown level", ARMS,
     .spec = "'interventions': [{'column': 'diet', 'level': 'inulin', 'after': 0}]",
     .fault = "unknown_level", .field = "interventions[0].level", .choice = "Inulin"},
    {"arms without a reference", ARMS, .spec = "'interventions': [{'column': 'diet', 'after': 0}]",
     .fault = "ambiguous_reference", .choice = "Control"},
    {"arms of which none is untreated", FOUR_ARMS,
     .spec = "'interventions': [{'column': 'diet', 'after': 0, 'reference': []}]",
     .lines = "course chow m1: 0 to inf x1\ncourse water m4: 0 to inf x1"},
    {"one arm of four", FOUR_ARMS, .spec = FIBRE(", 'after': 0"), .fault = "ambiguous_reference",
     .field = "interventions[0].reference", .choice = "chow"},
    {"one arm of four, and its control", FOUR_ARMS,
     .spec = FIBRE(", 'after': 0, 'reference': 'chow'"),
     .lines =
         "course fibre m2: 0 to inf x1\ncourse fat m3: 0 to inf x1\ncourse water m4: 0 to inf x1"},
    {"two control arms", FOUR_ARMS, .spec = FIBRE(", 'after': 0, 'reference': ['chow', 'water']"),
     .lines = "course fat m3: 0 to inf x1\n!course water", .notice = "labels_pooled",
     .says = "chow and water"},
    {"an entry for each active arm", FOUR_ARMS,
     .spec = FIBRE(", 'after': 0}, {'column': 'diet', 'level': 'fat', 'after': 0}, {'column': "
                   "'diet', 'level': 'water', 'after': 1"),
     .lines = "course water m4: 1 to inf x1"},
    {"a third treatment in a crossover", CROSSOVER("fat", "8", "12", "baseline"), .spec = FIBRE(""),
     .fault = "ambiguous_reference", .choice = "placebo"},
    {"a period's label on its baseline", CROSSOVER("placebo", "8", "12", "Baseline"),
     .spec = FIBRE(""), .lines = CROSSED, .notice = "baselines_untreated", .says = "a, g, i and o"},
    {"a period's label on all its rows", CROSSOVER("placebo", "8", "12", "first"),
     .spec = FIBRE(""), .fault = "baseline_or_treated", .field = "interventions[0].first_sample",
     .choice = "baseline"},
    {"periods that open with a baseline", CROSSOVER("placebo", "8", "12", "first"),
     .spec = FIBRE(", 'first_sample': 'baseline'"), .lines = CROSSED},
    {"periods that open under treatment", CROSSOVER("placebo", "8", "12", "baseline"),
     .spec = FIBRE(", 'first_sample': 'treated'"),
     .lines = "intervention fibre: 1 1 0 0 0 0 1 1 1 1 0 0 0 0 1 1"},
    {"weeks that start again", CROSSOVER("placebo", "0", "4", "first"),
     .spec = FIBRE(", 'after': 0"), .fault = "time_restarts", .field = "period_starts",
     .choice = "2"},
    {"weeks that start again, and when", CROSSOVER("placebo", "0", "4", "first"),
     .spec = FIBRE(", 'after': 0") ", 'period_starts': {'1': 0, '2': 10}",
     .lines = "all times: 0 4 10 14 0 4 10 14 0 4 10 14 0 4 10 14\ncourse fibre m1: 0 to 4 "
              "x1\ncourse fibre m2: 10 to 14 x1"},
    {"a period without a start", CROSSOVER("placebo", "0", "4", "first"),
     .spec = FIBRE(", 'after': 0") ", 'period_starts': {'1': 0}", .fault = "unknown_level",
     .field = "period_starts"},
    {"sequences that spell their treatments", SEQUENCES("fibre-placebo", "placebo then fibre"),
     .spec = BY_SEQUENCE("{}"), .lines = "intervention fibre: 1 0 0 1"},
    {"sequences of letters", SEQUENCES("AB", "BA"),
     .spec = "'interventions': [{'column': 'order', 'sequences': {}, 'reference': 'B'}]",
     .lines = "intervention A: 1 0 0 1"},
    {"sequences by number", SEQUENCES("1", "2"), .spec = BY_SEQUENCE("{}"),
     .fault = "unknown_sequence", .field = "interventions[0].sequences", .choice = "2"},
    {"sequences by number, listed", SEQUENCES("1", "2"),
     .spec = BY_SEQUENCE("{'1': ['placebo', 'fibre'], '2': ['fibre', 'placebo']}"),
     .lines = "intervention fibre: 0 1 1 0"},
    {"a subject without an arm, left out", .subjects = "subject,mg\nm1,5\n",
     .spec = "'interventions': [{'column': 'mg', 'after': 0}], 'exclude': {'subjects': ['m2']}",
     .lines = "subjects m1\ncourse mg m1: 0 to inf x5"},
    {"QIIME 2's word for withheld", WITH("drug", "none", "abx", "none", "restricted access"),
     .lines = "intervention abx: 0 1 0 NA\n!intervention restricted"},
    {"a schedule with totals",
     .schedule = "name,subject,start,end,dose\nabx,m1,0,1,2\nTotal,,,,2\n",
     .lines = "course abx m1: 0 to 1 x2", .notice = "totals_dropped"},
    {"an arm of doses in the subjects table", .subjects = "subject,mg\nm1,5\nm2,0\n",
     .spec = "'interventions': [{'column': 'mg', 'after': 0, 'until': 1}]",
     .lines = "course mg m1: 0 to 1 x5\n!course mg m2"},
    {"an arm that a subject lacks", .subjects = "subject,mg\nm1,5\n",
     .spec = "'interventions': [{'column': 'mg', 'after': 0}]", .fault = "empty_cell",
     .says = "m2"},
    {"an arm that changes", .spec = "'interventions': [{'column': 'drug', 'after': 0}]",
     .fault = "changes_within_subject", .row = 3},
    {"a start per subject", .subjects = "subject,began\nm1,0.5\nm2,NA\n",
     .spec = "'interventions': [{'name': 'abx', 'after': 'began'}]",
     .lines = "course abx m1: 0.5 to inf x1\n!course abx m2", .notice = "subjects_untreated"},
    {"everyone from one time", .spec = "'interventions': [{'name': 'abx', 'after': 0, 'until': 0}]",
     .lines = "course abx m1: 0 to 0 x1\ncourse abx m2: 0 to 0 x1"},
    {"an end before the start",
     .spec = "'interventions': [{'name': 'abx', 'after': 1, 'until': 0}]",
     .fault = "ends_before_start"},
    {"an unknown column", .spec = "'interventions': ['dug']", .fault = "unknown_column",
     .field = "interventions[0]", .choice = "drug"},
    {"one name twice", .spec = "'interventions': ['drug', 'drug']", .fault = "repeated"},
    {"two courses of one drug",
     .schedule =
         "name,subject,start,end,dose\nabx,m1,4,5,2\nabx,m1,0,1,1\nfeed,,1,,1\nabx,m9,0,1,1\n",
     .spec = "'interventions': ['abx']",
     .lines = "course abx m1: 0 to 1 x1\ncourse abx m1: 4 to 5 x2\n!course abx m2\n"
              "course feed m1: 1 to inf x1\ncourse feed m2: 1 to inf x1",
     .notice = "courses_without_samples", .says = "m9"},
    {"a schedule inline",
     .spec = NO_COLUMNS ", 'schedule': [{'name': 'abx', 'start': 0, 'end': 0, 'subject': 'm2'}]",
     .lines = "course abx m2: 0 to 0 x1\n!course abx m1"},
    {"a schedule by an unusual name for subjects", .schedule = "name,who,start,end\nabx,m1,0,1\n",
     .fault = "ambiguous_column", .column = "who"},
    {"a schedule by arm", ARMS, .schedule = "name,diet,start,end\nabx,Inulin,0,1\n",
     .spec = NO_COLUMNS, .fault = "ambiguous_column", .column = "diet"},
    {"a schedule without ends", .schedule = "name,start,days\nabx,0,3\n",
     .fault = "missing_column"},
    {"a schedule of other subjects", .schedule = "name,subject,start,end\nabx,x1,0,1\n",
     .fault = "no_ids_match"},
    {"a schedule in another unit", .schedule = "name,start,end\nabx,48,72\n",
     .lines = "subjects m1|m2", .notice = "never_given"},
    {"a schedule of dates", TIMES("date", "2024-01-01", "2024-01-08", "2024-01-02", "2024-01-09"),
     .schedule = "name,start,end\nabx,03/01/2024,14/01/2024\n",
     .lines = "course abx m2: 2 to 13 x1"},
    {"a sample on the morning of the first dose",
     TIMES("date", "2024-01-01 12:00", "2024-01-08 12:00", "2024-01-01 18:00", "2024-01-09 12:00"),
     .spec = "'schedule': [{'name': 'abx', 'start': '2024-01-01'}]",
     .lines = "all times: 0 7 0.25 8\ncourse abx m2: 0.499988 to inf x1"},
    {"a date that lost its format",
     TIMES("date", "2024-01-01", "2024-01-08", "2024-01-02", "2024-01-09"),
     .schedule = "name,start,end\nabx,45294,\n", .fault = "not_a_date", .row = 2},
    {"a name with a stray full stop", .schedule = "name,start,end\nabx,0,1\nabx.,2,3\nabx,4,5\n",
     .lines = "course abx m1: 2 to 3 x1", .notice = "labels_merged"},
    {"dates in a schedule of days", .schedule = "name,start,end\nabx,2024-01-01,\n",
     .fault = "not_a_time", .row = 2},
    {"a schedule after alignment", TIMES("day", "3", "5", "10", "11"),
     .schedule = "name,subject,start,end\nown,m2,10,11\nall,,0,1\n", .spec = "'align': {}",
     .lines = "course own m2: 0 to 1 x1\ncourse all m2: 0 to 1 x1"},
};

static const txs_case covariates[] = {
    {"categorical, and missing for some", .subjects = "subject,sex,age\nm1,f,NA\nm2,m,3\nm3,f,4\n",
     .lines = "covariate sex: [f] [m]", .notice = "subjects_without_samples", .says = "m3"},
    {"a subject that the table lacks", .subjects = "age,subject\n3.5,m2\n",
     .spec = "'covariates': ['age']", .lines = "subjects m1|m2\ncovariate age: NA 3.5",
     .notice = "covariates_incomplete", .says = "age for 1"},
    {"constant columns of the samples table",
     WITH("drug,sex,weight", "0,f,20", "1,,21", "0,m,19", "0,m,19"),
     .lines = "covariate sex: [f] [m]\n!covariate weight\ncolumn weight: 20 21 19 19",
     .notice = "columns_varying", .says = "weight"},
    {"a column that changes, asked for", WITH("drug,weight", "0,20", "1,21", "0,19", "0,19"),
     .spec = "'covariates': ['weight']", .fault = "changes_within_subject", .row = 3},
    {"tables that disagree", WITH("drug,sex", "0,f", "1,f", "0,m", "0,m"),
     .subjects = "subject,sex\nm1,f\nm2,f\n", .spec = "'covariates': ['sex']",
     .fault = "tables_disagree"},
    {"tables that disagree, unasked", WITH("drug,sex", "0,f", "1,f", "0,m", "0,m"),
     .subjects = "subject,sex\nm1,m\nm2,f\n", .fault = "tables_disagree"},
    {"numbers that are labels", .subjects = "subject,site\nm1,1\nm2,3\n",
     .spec = "'categorical': ['site']", .lines = "covariate site: [1] [3]"},
    {"QIIME 2's types", .subjects = "id\tsite\n#q2:types\tcategorical\nm1\t1\nm2\t3\n",
     .lines = "covariate site: [1] [3]"},
    {"QIIME 2's types, with a remark",
     .subjects = "id\tsite\n#q2:types (edit me)\tcategorical\nm1\t1\nm2\t3\n#m2\t4\n",
     .lines = "covariate site: [1] [3]", .notice = "rows_commented", .says = "#m2"},
    {"a town in two cases", WITH("drug,town,sex", "0,Lyon,f", "1,LYON,f", "0,Porto,m", "0,Porto,m"),
     .lines = "covariate town: [Lyon] [Porto]", .notice = "labels_merged"},
    {"genotypes", .subjects = "subject,type\nm1,Aa\nm2,aa\n", .fault = "differ_in_case",
     .column = "type", .choice = "keep"},
    {"a slip among numbers",
     .samples = "id,subject,time,drug,age\na1,m1,0,0,3\na2,m1,1,1,3\nb1,m2,0,0,4\nb2,m3,0,0,5y\n",
     .lines = "!covariate", .notice = "covariate_unreadable", .says = "5y"},
    {"a cage", WITH("drug,Cage No", "0,7", "1,7", "0,7", "0,7"),
     .lines = "suspected Cage No\ncovariate Cage No: [7] [7]\n!group", .notice = "group_suspected"},
    {"batches, and an id",
     WITH("drug,plate,run,tube", "0,1,7,x1", "1,2,7,x2", "0,NA,8,x3", "0,2,8,x4"),
     .lines = "column plate: [1] [2] NA [2]\ncovariate run: [7] [8]\n!column tube",
     .notice = "columns_like_ids", .says = "tube"},
    {"a batch beside chosen covariates", WITH("drug,plate,sex", "0,1,f", "1,2,f", "0,1,m", "0,2,m"),
     .spec = "'covariates': []", .lines = "column plate: [1] [2] [1] [2]\n!covariate"},
    {"varying numbers that are labels", WITH("drug,kit", "0,1", "1,2", "0,1", "0,1"),
     .spec = "'categorical': ['kit']", .lines = "column kit: [1] [2] [1] [1]"},
    {"mice that change cages", MOVING, .spec = "'columns': {'group': 'cage'}",
     .lines = "group cage\ncovariate cage: [A+B+C] [A+B+C] [A+B+C] [D]\n!column",
     .notice = "groups_merged", .says = "4 subjects make 2"},
    {"mice that change cages, unasked", MOVING,
     .lines = "suspected cage\ncovariate cage: [A+B+C] [A+B+C] [A+B+C] [D]",
     .notice = "group_suspected"},
    {"mice that move alone", WITH("drug,cage", "0,1", "1,2", "0,3", "0,4"), .lines = "!suspected"},
    {"a cage ruled out", WITH("drug,cage", "0,7", "1,7", "0,7", "0,7"),
     .spec = "'columns': {'group': null}", .lines = "!suspected\n!group"},
    {"a cage each", WITH("drug,cage", "0,7", "1,7", "0,8", "0,8"), .lines = "!suspected"},
    {"a named group", .subjects = "subject,home\nm1,4\nm2,4\n",
     .spec = "'columns': {'group': 'home'}",
     .lines = "group home\ncovariate home: [4] [4]\n!suspected"},
    {"a group of two columns", .subjects = "subject,room,cage\nm1,A,1\nm2,B,1\n",
     .spec = "'columns': {'group': ['room', 'cage']}",
     .lines = "group room:cage\ncovariate room:cage: [A:1] [B:1]"},
    {"subjects that a spreadsheet renamed",
     .samples = "id,subject,time,drug\na1,007,0,0\na2,007,1,1\nb1,12,0,0\n",
     .subjects = "subject,age\n7,1\n12,2\n", .fault = "ids_changed", .choice = "numbers"},
};

START_TEST(times_are_read)
{
    txs_check_case(&times[_i]);
}
END_TEST

START_TEST(subjects_are_found)
{
    txs_check_case(&subjects[_i]);
}
END_TEST

START_TEST(interventions_are_read)
{
    txs_check_case(&interventions[_i]);
}
END_TEST

START_TEST(covariates_are_collected)
{
    txs_check_case(&covariates[_i]);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, times_are_read, 0, G_N_ELEMENTS(times));
    tcase_add_loop_test(cases, subjects_are_found, 0, G_N_ELEMENTS(subjects));
    tcase_add_loop_test(cases, interventions_are_read, 0, G_N_ELEMENTS(interventions));
    tcase_add_loop_test(cases, covariates_are_collected, 0, G_N_ELEMENTS(covariates));
}
