/* Tables of abundances as people and pipelines spell them, and their join to the samples. */
#include "tests/api/datasets/fixture.h"

#define BODY "a1,10,5,0\na2,3,0,1200\nb1,7,1,2\nb2,0,4,9\n"
#define BY_TAXON(first, second, third)                                                             \
    "t1\t10\t3\t7\t0" first "\nt2\t5\t0\t1\t4" second "\nt3\t0\t1200\t2\t9" third "\n"
#define SAMPLES_NAMED(a1, a2, b1, b2)                                                              \
    "sample,subject,time,drug\n" a1 ",m1,0,0\n" a2 ",m1,1.5,1\n" b1 ",m2,0,0\n" b2 ",m2,1.5,0\n"
#define COUNTS_NAMED(a1, a2, b1, b2)                                                               \
    "sample,t1,t2\n" a1 ",1,2\n" a2 ",3,4\n" b1 ",5,6\n" b2 ",7,8\n"
#define SECOND_ROW(cells) "sample,t1,t2,t3\na1,10,5,0\na2," cells "\nb1,7,1,2\nb2,0,4,9\n"
#define METAPHLAN                                                                                  \
    "#mpa_v30\nclade_name\tNCBI_tax_id\ta1\ta2\tb1\tb2\nUNCLASSIFIED\t-1\t90\t90\t90\t90\n"        \
    "k__B\t2\t10\t10\t10\t10\nk__B|g__G\t2|3\t10\t10\t10\t10\n"                                    \
    "k__B|g__G|s__G_x\t2|3|4\t2.5\t1e0\t4\t0\nk__B|g__G|s__G_y\t2|3|5\t7.5\t9\t6\t10\n"            \
    "k__B|g__G|s__G_y|t__SGB1\t2|3|5|\t7.5\t9\t6\t10\n"
#define MOTHUR                                                                                     \
    "label\tGroup\tnumOtus\tt1\tt2\tt3\n0.03\ta1\t2\t15\t0\t\n0.03\ta2\t2\t3\t1200\t\n"            \
    "0.03\tb1\t2\t8\t2\t\n0.03\tb2\t2\t4\t9\t\nunique\ta1\t3\t10\t5\t0\t\n"                        \
    "unique\ta2\t3\t3\t0\t1200\t\nunique\tb1\t3\t7\t1\t2\t\nunique\tb2\t3\t0\t4\t9\t\n"

#define ORGANELLES                                                                                 \
    "id,taxon\nt1,p__Cyanobacteria/"                                                               \
    "Chloroplast;g__G\nt2,p__P;o__Chloroplast\nt3,p__Q;f__mitochondria\n"

static const txs_case spellings[] = {
    {"the clean files", .lines = "scale counts\ntaxa t1|t2|t3\nsubjects m1|m2\n"
                                 "sample a1 m1 0: t1=10 t2=5\nsample a2 m1 1.5: t1=3 t3=1200\n"
                                 "sample b1 m2 0: t1=7 t2=1 t3=2\nsample b2 m2 1.5: t2=4 t3=9\n"
                                 "intervention drug: 0 1 0 0\n!covariate\n!labels"},
    {"semicolons and decimal commas",
     "sample;t1;t2;t3\na1;10,0;5,0;0\na2;3;0;1.200,0\nb1;7;1;2\nb2;0;4;9\n",
     .samples = "sample;subject;time;drug\na1;m1;0;0\na2;m1;1,5;1\nb1;m2;0;0\nb2;m2;1,5;0\n"},
    {"tabs", .abundance = "id\ta1\ta2\tb1\tb2\n" BY_TAXON("", "", "")},
    {"runs of spaces", "  t1  t2    t3\na1 10  5 0\na2  3  0 1200 \nb1 7 1 2\nb2 0 4 9\n",
     .samples = "sample subject time drug\na1 m1 0,0 0\na2 m1 1,5 1\nb1 m2 0,0 0\nb2 m2 1,5 0\n"},
    {"any line end", .abundance = "sample,t1,t2,t3\ra1,10,5,0\r\na2,3,0,1200\nb1,7,1,2\rb2,0,4,9"},
    {"a byte order mark before a quote",
     .abundance = "\ufeff\"sample\",\"t1\",\"t2\",\"t3\"\n" BODY},
    {"stray spaces", .abundance = SECOND_ROW(" 3 , \"0\" ,\u00a01 200\u00a0")},
    {"empty rows", .abundance = "\n\nsample,t1,t2,t3\n \n,,,\n" BODY ",,,\n\n"},
    {"a separator after each row",
     .abundance = "sample,t1,t2,t3,\na1,10,5,0,\na2,3,0,1200,\nb1,7,1,2,\nb2,0,4,9,\n"},
    {"titles", .abundance = "sep=,\nMouse study,,,\nSaved,2024-03-09\n\nsample,t1,t2,t3\n" BODY,
     .notice = "rows_skipped", .says = "Mouse study"},
    {"comments", .abundance = "# by A, B, C, and D\nsample,t1,t2,t3\n# checked\n" BODY "#end\n"},
    {"a header one field short", .abundance = "t1,t2,t3\n" BODY},
    {"metadata with a header one field short",
     .samples = "subject,time,drug\na1,m1,0,0\na2,m1,1.5,1\nb1,m2,0,0\nb2,m2,1.5,0\n"},
    {"a header that starts with empty quotes", .abundance = "\"\",\"t1\",\"t2\",\"t3\"\n" BODY},
    {"a header that starts with #", .abundance = "# note\n#who,t1,t2,t3\n" BODY},
    {"R's row numbers", .abundance = "\"\",sample,t1,t2,t3\n1,a1,10,5,0\n2,a2,3,0,1200\n"
                                     "3,b1,7,1,2\n4,b2,0,4,9\n"},
    {"the ids last", .abundance = "t3,t2,t1,who\n0,5,10,a1\n1200,0,3,a2\n2,1,7,b1\n9,4,0,b2\n"},
    {"exponents and points", .abundance = SECOND_ROW("3.0,-0,1.2E+3")},
    {"thousands beside a decimal point", .abundance = SECOND_ROW("3.0,0,\"1,200\"")},
    {"thousands that read both ways", SECOND_ROW("3,0,\"1,200\""), .fault = "ambiguous_number",
     .field = "decimal_mark", .row = 3, .column = "t3", .choice = "."},
    {"the mark settles them", SECOND_ROW("3,0,\"1,200\""), .spec = "'decimal_mark': '.'"},
    {"a point among semicolons", "sample;t1\na1;1\na2;1.200\nb1;7\nb2;4\n",
     .fault = "ambiguous_number"},
    {"two decimal marks", SECOND_ROW("3.5,0.5,\"12,5\""), .fault = "not_a_number", .column = "t3"},
    {"a total row", "id\ta1\ta2\tb1\tb2\n" BY_TAXON("", "", "") "Total\t15\t1203\t10\t13\n",
     .notice = "totals_dropped"},
    {"remarks", "id\ta1\ta2\tb1\tb2\tRemarks\n" BY_TAXON("\tfine", "\t", "\todd"),
     .notice = "columns_ignored", .says = "Remarks"},
    {"metadata among the taxa",
     "sample,time,t1,t2,t3\na1,0,10,5,0\na2,1.5,3,0,1200\nb1,0,7,1,2\nb2,1.5,0,4,9\n",
     .notice = "metadata_in_abundances", .says = "time"},
    {"no abundances in the one file", txs_clean_samples, .fault = "no_abundances"},
    {"column names as words",
     .samples = "#Sample ID\tSubject-ID\tTIME \tDrug\n#q2:types\tcategorical\tnumeric\tnumeric\n"
                "a1\tm1\t0\t0\na2\tm1\t1.5\t1\nb1\tm2\t0\t0\nb2\tm2\t1.5\t0",
     .spec = "'interventions': [{'name': 'drug', 'column': 'drug'}]"},
    {"another encoding, unstated", .samples = "sample,subject,time,drug\na1,m\xe9,0,0\n",
     .fault = "encoding", .field = "encoding.samples"},
    {"another encoding, for one file", "sample,t\u00e9\na1,1\na2,2\n",
     "sample,subject,time,drug\na1,m\xe9,0,0\na2,m\xe9,1,1\n",
     .spec = "'encoding': {'samples': 'windows-1252'}", .lines = "subjects m\u00e9\ntaxa t\u00e9"},
    {"another encoding, stated",
     .samples = "sample,subject,time,drug\na1,m\xe9,0,0\na2,m\xe9,1,1\n",
     .spec = "'encoding': 'windows-1252'", .lines = "subjects m\u00e9"},
    {"an unknown encoding", .spec = "'encoding': 'runes'", .fault = "invalid_value",
     .field = "encoding"},
    {"accents composed and not", COUNTS_NAMED("e\u0301", "a2", "b1", "b2"),
     SAMPLES_NAMED("\u00e9", "a2", "b1", "b2"), .lines = "samples \u00e9|a2|b1|b2"},
    {"a quote inside a cell", .samples = "sample,subject,time,drug\na1,5\" m,0,0\na2,5\" m,1,1\n",
     .lines = "subjects 5\" m"},
    {"a quote that never closes", SECOND_ROW("\"3,0,1200"), .fault = "open_quote", .row = 3},
    {"a quote that swallows a row",
     .samples = "sample,subject,time,drug,note\na1,m1,0,0,\"x\na2,m1,1,1,\"y\"\nb1,m2,0,0,\n",
     .fault = "open_quote", .row = 2},
    {"a row too long", SECOND_ROW("3,0,1,200"), .fault = "row_too_long", .row = 3},
    {"a header shifted left", "t1,t2,t3,\n" BODY, .fault = "missing_id", .says = "shifted"},
    {"an empty file", "", .fault = "no_table", .says = "is empty"},
    {"a header alone", "sample,t1,t2\n", .fault = "no_table", .says = "no rows"},
    {"an old workbook", "\xd0\xcf\x11\xe0\xa1", .fault = "unsupported_format", .says = ".xls"},
    {"ditto marks", "id\ta1\ta2\tb1\tb2\tnote\n" BY_TAXON("\t\"", "\tx", "\t\""),
     .fault = "open_quote", .row = 2, .says = "ditto"},
    {"ditto marks side by side",
     .samples = "sample,subject,time,a,b,drug\na1,m1,0,x,y,0\na2,m1,1,\",\",1\n",
     .fault = "open_quote", .row = 3},
    {"inches that open and close a quote",
     "sample,t1,note\na1,1,\"5 wide\na2,2,x\nb1,3,long 7\"\nb2,4,x\n", .fault = "open_quote",
     .row = 2},
    {"a remark of two lines",
     "sample,t1,t2,t3,note\na1,10,5,0,\"soft, "
     "dark\nlate\"\na2,3,0,1200,x\nb1,7,1,2,x\nb2,0,4,9,x\n",
     .notice = "columns_ignored"},
    {"the taxa last, as taxon", "a1,a2,b1,b2,taxon\n10,3,7,0,t1\n5,0,1,4,t2\n0,1200,2,9,t3\n",
     .notice = "accounted"},
    {"a table without its column of ids", "a1,a2,b1,b2\n10,3,7,0\n5,0,1,4\n", .fault = "missing_id",
     .column = "a1"},
    {"a pivot table",
     "Sum of n,Column Labels\nRow Labels,a1,a2,b1,b2,Grand "
     "Total\nt1,10,3,7,,20\nt2,5,,1,4,10\nt3,,1200,2,9,1211\n",
     .fault = "empty_cell", .field = "empty_as_zero", .says = "(3)"},
    {"empty cells as zeros", "sample,t1,t2,t3\na1,10,5,\na2,3,NA,1200\nb1,7,1,2\nb2,,4,9\n",
     .spec = "'empty_as_zero': true", .notice = "empty_as_zero", .says = "(3)"},
    {"the answer to empty cells", "sample,t1,t2,t3\na1,10,5,\na2,3,,1200\nb1,7,1,2\nb2,,4,9\n",
     .fault = "empty_cell", .answer = "'empty_as_zero', true"},
    {"a row cut short is no zero", SECOND_ROW("3,0"), .spec = "'empty_as_zero': true",
     .fault = "row_too_short", .row = 3},
};

static const txs_case pipelines[] = {
    {"classic BIOM",
     "# Constructed from biom file\n#OTU ID\ta1\ta2\tb1\tb2\ttaxonomy\n" BY_TAXON(
         "\tk__Bacteria; f__F; g__G; s__x", "\tk__Bacteria; f__F; g__; s__", "\tUnassigned"),
     .lines = "samples a1|a2|b1|b2\ntaxa t1|t2|t3\nranks kingdom|family|genus|species\n"
              "lineage Bacteria|F|G|G x\nlineage Bacteria|F||\nlabels G x|unclassified F|t3"},
    {"MetaPhlAn", METAPHLAN, .notice = "level_chosen", .says = "species",
     .lines = "scale relative\nlabels G_x|G_y\n"
              "sample a1 m1 0: k__B|g__G|s__G_x=2.5 k__B|g__G|s__G_y=7.5"},
    {"MetaPhlAn's genera", METAPHLAN, .spec = "'level': 'genus'", .lines = "taxa k__B|g__G"},
    {"a rank that MetaPhlAn lacks", METAPHLAN, .spec = "'level': 'order'", .fault = "unknown_level",
     .choice = "species"},
    {"short lineages that are not sums", "id,a1,a2,b1,b2\nk__B,1,1,1,1\nk__B;p__P,5,5,5,5\n",
     .lines = "taxa k__B|k__B;p__P"},
    {"short lineages that are sums",
     "id,a1,a2,b1,b2\nk__B,6,6,6,6\nk__B;p__P,5,5,5,5\nk__B;p__Q,1,1,1,1\n",
     .lines = "taxa k__B;p__P|k__B;p__Q"},
    {"mothur with two labels", MOTHUR, .notice = "level_chosen", .says = "Only unique"},
    {"mothur's coarser label", MOTHUR, .spec = "'level': '0.03'",
     .lines = "taxa t1|t2\nsample a1 m1 0: t1=15"},
    {"a label that mothur lacks", MOTHUR, .spec = "'level': '0.05'", .fault = "unknown_level",
     .choice = "0.03"},
    {"a mothur row cut short", "label\tGroup\tnumOtus\tt1\tt2\n1\ta1\t2\t1\t2\n1\ta2\t2\t1\n",
     .fault = "empty_cell", .row = 3},
    {"Bracken, with two taxa of one name",
     "name\ttaxonomy_id\ttaxonomy_lvl\ta1_num\ta1_frac\ta2_num\ta2_frac\n"
     "Bacillus\t1386\tG\t6\t0.6\t1\t0.1\nBacillus\t55087\tG\t1\t0.1\t0\t0\nX\t9\tG\t3\t0.3\t9\t0."
     "9\n",
     .lines = "scale counts\nsamples a1|a2\nranks genus\n"
              "sample a1 m1 0: Bacillus (1386)=6 Bacillus (55087)=1 X=3"},
    {"DADA2's sequences", "\"\",\"ACGTACGTACGTACGTACGTACGT\"\n\"a1\",1\n\"a2\",2\n",
     .lines = "taxa ACGTACGTACGTACGTACGTACGT\nlabels ASV c8b9c9b0"},
    {"ranks in place of ids", "Family,Genus,a1,a2\nF,NA,1,2\nE,NA,3,4\nE,G,5,6\n",
     .lines = "labels G|unclassified E|unclassified F\nranks family|genus"},
    {"lineages as ids, by column", "sample,Bacteria;P;Unidentified,Archaea;Q;C\na1,1,2\na2,3,4\n",
     .lines = "ranks kingdom|phylum|class\nlineage Archaea|Q|C\nlineage Bacteria|P|"},
    {"QIIME 2's taxonomy",
     .taxonomy = "Feature ID\tTaxon\tConfidence\nt2\td__Bacteria; g__G\t0.9\n"
                 "t1\td__Bacteria; g__G\t1\nt9\td__Archaea\t1\n",
     .lines = "ranks kingdom|genus\nlabels G (t1)|G (t2)|t3", .notice = "taxa_without_lineage",
     .says = "t3"},
    {"mothur's taxonomy",
     .taxonomy = "OTU\tSize\tTaxonomy\nt1\t5\tBacteria(100);\"P\"(99);P_unclassified(99);\n"
                 "t2\t1\t\"Bacteria(100);Q(80);C(71);\"\n",
     .lines = "lineage Bacteria|P|\nlineage Bacteria|Q|C"},
    {"DADA2's taxonomy",
     .taxonomy = "Kingdom\tGenus\tSpecies\nt1\tBacteria\tG\tx\nt2\tNA\tNA\tNA\n",
     .lines = "lineage Bacteria|G|G x\nlineage ||"},
    {"a taxonomy without a header",
     .taxonomy = "t1\tk__Bacteria; p__P\nt2\tk__Bacteria; p__Q\nt3\tk__Archaea; p__R\n",
     .lines = "labels P|Q|R"},
    {"lineages of unknown ranks", .taxonomy = "id,taxonomy\nt1,A;B\nt2,A;C\n",
     .lines = "ranks level1|level2"},
    {"no-break spaces in a lineage", .taxonomy = "id,taxon\nt1,k__B;\u00a0g__G\u00a0x\n",
     .lines = "ranks kingdom|genus\nlineage B|G x"},
    {"a taxonomy without lineages", .taxonomy = "id,Confidence\nt1,0.9\n",
     .fault = "missing_column"},
    {"names alone", .taxonomy = "OTU,Taxonomy\nt1,A\nt2,B\n", .lines = "!ranks\nlabels A|B|t3"},
    {"SINTAX",
     .taxonomy = "t1\td:Bacteria(1.00),f:F(0.9),g:G(0.3)\t+\td:Bacteria,f:F\nt2\td:Bacteria(1.00),"
                 "f:F(0.9),g:H(0.9)\t+\td:Bacteria,f:F,g:H\n",
     .lines = "ranks kingdom|family|genus\nlineage Bacteria|F|\nlineage Bacteria|F|H"},
    {"UNITE", .taxonomy = "id,taxon\nt1,k__Fungi;g__G;s__G_x;sh__SH1.10FU\n",
     .lines = "ranks kingdom|genus|species\nlineage Fungi|G|G_x"},
    {"a kingdom below the domain", .taxonomy = "id,taxon\nt1,Bacteria;Bacteria_none;P;C;O;F;G\n",
     .lines = "ranks domain|phylum|class|order|family|genus"},
    {"a kingdom, shown by the family", .taxonomy = "id,taxon\nt1,Bacteria;K;P;C;O;Faceae;G;G x\n",
     .lines = "ranks domain|kingdom|phylum|class|order|family|genus|species"},
    {"a strain below the species", .taxonomy = "id,taxon\nt1,Bacteria;P;C;O;Faceae;G;G x;K12\n",
     .lines = "ranks kingdom|phylum|class|order|family|genus|species|strain"},
    {"a taxonomy in two cases",
     .taxonomy = "id,kingdom,genus\nt1,BACTERIA,Gen\nt2,Bacteria,gen\nt3,Bacteria,Gen\n",
     .lines = "!lineage BACTERIA\n!lineage Bacteria|gen", .notice = "labels_merged"},
    {"genera from the names of species",
     "id,a1,a2\nBacteroides dorei,1,2\n[Clostridium]_leptum,1,2\nLachnospiraceae bacterium "
     "5,1,2\nAkkermansia,3,4\n",
     .lines = "ranks genus|species\nlineage Bacteroides|Bacteroides dorei\nlineage "
              "[Clostridium]|[Clostridium]_leptum\nlineage |Lachnospiraceae bacterium 5\nlineage "
              "Akkermansia|Akkermansia\n!labels"},
    {"organelles", .taxonomy = ORGANELLES, .lines = "taxa t1\nsamples a1|a2|b1",
     .notice = "organelles_dropped", .says = "(2)"},
    {"organelles, kept", .taxonomy = ORGANELLES, .spec = "'keep_organelles': true",
     .lines = "taxa t1|t2|t3"},
    {"a clade left out", .taxonomy = "id,taxon\nt1,f__F;g__G\nt2,f__E;g__H\nt3,f__F;g__I\n",
     .spec = "'exclude': {'taxa': ['e']}",
     .lines = "taxa t1|t3\nlabels G|I\nlineage F|I\nsample a2 m1 1.5: t1=3 t3=1200"},
    {"every taxon left out", .spec = "'exclude': {'taxa': ['t1', 't2', 't3']}", .fault = "no_taxa"},
    {"another study's taxonomy", .taxonomy = "id,taxon\nx1,A;B\nx2,A;C\n", .fault = "no_ids_match"},
};

static const txs_case joins[] = {
    {"ids that look like numbers", "id,007,7,1e5,100000\n0012,1,2,3,4\n12,5,6,7,8\n",
     SAMPLES_NAMED("007", "7", "1e5", "100000"),
     .lines = "sample 007 m1 0: 0012=1 12=5\nsample 1e5 m2 0: 0012=3 12=7"},
    {"an id that starts with #", COUNTS_NAMED("#1", "#2", "#3", "#4"),
     SAMPLES_NAMED("#1", "#2", "#3", "#4"), .lines = "samples #1|#2|#3|#4"},
    {"R changed some ids", COUNTS_NAMED("X3_a", "gut.1", "b1", "b2"),
     SAMPLES_NAMED("3_a", "gut-1", "b1", "b2"), .fault = "ids_changed", .field = "match_ids",
     .choice = "r_names", .says = "X3_a = 3_a"},
    {"the mapping is accepted", COUNTS_NAMED("X3_a", "gut.1", "b1", "b2"),
     SAMPLES_NAMED("3_a", "gut-1", "b1", "b2"), .spec = "'match_ids': 'r_names'",
     .lines = "sample gut-1 m1 1.5: t1=3 t2=4", .notice = "ids_mapped"},
    {"the mapping is declined", COUNTS_NAMED("a1", "a2", "X3", "b2"),
     SAMPLES_NAMED("a1", "a2", "3", "b2"), .spec = "'match_ids': 'exact'",
     .lines = "samples a1|a2|b2"},
    {"two ids that R would merge", COUNTS_NAMED("a1", "a2", "b.1", "zz"),
     SAMPLES_NAMED("a1", "a2", "b-1", "b_1"), .spec = "'match_ids': 'r_names'",
     .lines = "samples a1|a2"},
    {"a spreadsheet changed the ids", COUNTS_NAMED("0042", "0043", "1.10", "0045"),
     SAMPLES_NAMED("42", "43", "1.1", "45"), .fault = "ids_changed", .choice = "numbers",
     .says = "spreadsheet"},
    {"changed ids beside numbered taxa",
     "id,01,02,03,04\n1,1,2,3,4\n2,1,2,3,4\n3,1,1,1,1\n4,2,2,2,2\n",
     SAMPLES_NAMED("1", "2", "3", "4"), .fault = "ambiguous_orientation"},
    {"ids in another case", COUNTS_NAMED("A1", "a2", "b1", "b2"), .fault = "ids_changed",
     .choice = "case"},
    {"a pipeline's suffix", COUNTS_NAMED("a1_profile", "a2_profile", "b1_profile", "b2_profile"),
     .fault = "ids_changed", .choice = "suffix"},
    {"ids that differ in punctuation", COUNTS_NAMED("a-1", "a-2", "b1", "b2"),
     .fault = "ids_changed", .choice = "punctuation"},
    {"ids in paths",
     COUNTS_NAMED("raw/a1_S1_L001_R1_001.fastq.gz", "raw/a2_S2_L001_R1_001.fastq.gz",
                  "new/b1_S11_L001_R1_001.fastq.gz", "new/b2_S12_L001_R1_001.fastq.gz"),
     .spec = "'match_ids': 'path'", .lines = "sample b1 m2 0: t1=5 t2=6"},
    {"ids as folders", COUNTS_NAMED("out/a1/p.txt", "out/a2/p.txt", "out/b1/p.txt", "out/b2/p.txt"),
     .fault = "ids_changed", .choice = "path"},
    {"no id matches", COUNTS_NAMED("p", "q", "r", "s"), .fault = "no_ids_match", .says = "\"p\""},
    {"both sides match", COUNTS_NAMED("t1", "t2", "b1", "b2"),
     SAMPLES_NAMED("t1", "t2", "b1", "b2"), .fault = "ambiguous_orientation",
     .field = "orientation"},
    {"the orientation is given", COUNTS_NAMED("t1", "t2", "b1", "b2"),
     SAMPLES_NAMED("t1", "t2", "b1", "b2"), .spec = "'orientation': 'samples_in_rows'",
     .lines = "samples t1|t2|b1|b2"},
    {"the ids are in a column of another name",
     .samples = "tube,sample,subject,time,drug\nx,1,m1,0,0\ny,2,m1,1,1\n",
     .abundance = COUNTS_NAMED("x", "y", "b1", "b2"), .lines = "samples x|y",
     .notice = "column_guessed", .says = "tube"},
    {"more metadata than samples",
     .samples = SAMPLES_NAMED("a1", "a2", "b1", "b2") "c1,m3,soon,maybe\nwater,,,\n",
     .notice = "samples_without_abundances", .says = "(2): c1 and water"},
    {"more samples than metadata", "sample,t1,t2,t3\n" BODY "blank,NA,,0\n",
     .notice = "samples_without_metadata", .says = "blank"},
    {"a sequenced blank", "sample,t1,t2,t3\n" BODY "water,1,0,0\n",
     SAMPLES_NAMED("a1", "a2", "b1", "b2") "water,,,\n", .notice = "samples_unplaced",
     .says = "water"},
    {"a sample twice in the metadata", .samples = SAMPLES_NAMED("a1", "a2", "b1", "a1"),
     .fault = "duplicate_id", .says = "row 2 and row 5"},
    {"a sample twice in the abundances", COUNTS_NAMED("a1", "a2", "a2", "b2"),
     .fault = "duplicate_id", .says = "row 3 and row 4"},
    {"a taxon twice", "sample,t1,t2,t1\n" BODY, .fault = "duplicate_id",
     .says = "column 2 and column 4"},
    {"a sample of all zeros", "sample,t1,t2,t3\n" BODY "c1,0,0.0,0\n",
     SAMPLES_NAMED("a1", "a2", "b1", "b2") "c1,m3,0,0\n", .notice = "samples_empty", .says = "c1"},
    {"nothing but zeros", "sample,t1\na1,0\na2,0\n", .fault = "no_samples"},
    {"an empty abundance", SECOND_ROW("3,,1200"), .fault = "empty_cell", .row = 3, .column = "t2"},
    {"a row cut short", SECOND_ROW("3,0"), .fault = "empty_cell", .row = 3, .column = "t3"},
    {"rows count as in a spreadsheet", "title\r\n\r\nsample,t1,t2\r\na1,1,2\r\n\r\na2,NA,1\r\n",
     .fault = "not_a_number", .row = 6, .column = "t1"},
    {"an infinite abundance", SECOND_ROW("3,Inf,1"), .fault = "not_a_number"},
    {"a hexadecimal abundance", SECOND_ROW("3,0x10,1"), .fault = "not_a_number"},
    {"a taxon that is all NA", "sample,t1,t2\na1,1,NA\na2,2,NA\n", .fault = "not_a_number"},
    {"a sample that is all words", "id,a1,a2,b1\nt1,1,2,failed\nt2,1,2,failed\n",
     .fault = "not_a_number", .column = "b1"},
    {"a negative count", SECOND_ROW("3,-1,1200"), .fault = "out_of_range", .row = 3,
     .column = "t2"},
};

static const txs_case scales[] = {
    {"fractions", "sample,t1,t2\na1,0.25,0.75\na2,0.5,0.4\n", .lines = "scale relative"},
    {"percentages", "sample,t1,t2\na1,25.5,74.5\na2,50,40\n", .lines = "scale relative"},
    {"parts per million", "sample,t1,t2\na1,0.5,999999.5\na2,400000,600000\n",
     .lines = "scale relative"},
    {"amounts", "sample,t1,t2\na1,2500.5,7e6\na2,50,40\n", .lines = "scale relative",
     .notice = "scale_guessed", .says = "absolute"},
    {"presence", "sample,t1,t2,t3\na1,1,1,1\na2,0,1,0\n", .lines = "scale transformed",
     .notice = "scale_guessed", .says = "presence"},
    {"log ratios", "sample,t1,t2\na1,-1.5,1.5\na2,0.2,-0.2\n", .lines = "scale transformed"},
    {"logarithms", "sample,t1,t2\na1,3.5,7.1\na2,0,4.2\n", .fault = "ambiguous_scale",
     .field = "scale", .choice = "transformed"},
    {"a stated scale", .spec = "'scale': 'absolute'", .lines = "scale absolute"},
    {"fractions called counts", "sample,t1,t2\na1,0.25,0.75\na2,0.5,0.5\n",
     .spec = "'scale': 'counts'", .fault = "wrong_scale"},
    {"loads", .loads = "Value,SampleID\n1e9,a2\n2e9,a1\n3e9,b1\nNA,b2\n5,zz\n",
     .lines = "scale counts\nall loads: 2000000000 1000000000 3000000000\n"
              "sample a1 m1 0: t1=10 t2=5",
     .notice = "samples_without_load", .says = "b2"},
    {"loads in the samples table",
     .samples = "sample,subject,time,drug,qpcr\na1,m1,0,0,100\na2,m1,1,1,200\n",
     .spec = "'columns': {'load': 'qpcr'}", .lines = "all loads: 100 200"},
    {"a load of zero", .loads = "sample,load\na1,0\na2,5\n", .fault = "out_of_range", .row = 2},
    {"logarithms of loads", .loads = "sample,log10_copies\na1,9.1\na2,8.7\n", .fault = "log_loads"},
    {"cycle thresholds", .loads = "sample,Mean Cq\na1,15.2\na2,21.8\n",
     .spec = "'columns': {'load': 'Mean Cq'}", .fault = "cycles_as_loads"},
    {"loads that may be cycles", .loads = "sample,16S\na1,15.2\na2,21.8\n", .fault = "loads_small",
     .field = "columns.load", .choice = "16S"},
    {"small loads that are amounts", .loads = "sample,16S\na1,15.2\na2,21.8\n",
     .spec = "'columns': {'load': '16S'}", .lines = "all loads: 15.2 21.8"},
    {"replicate loads", .loads = "sample,copies_1,copies_2,copies_3\na1,100,200,600\na2,NA,50,70\n",
     .lines = "all loads: 300 60", .notice = "loads_averaged"},
    {"replicate loads, listed", .loads = "sample,x,y,mass\na1,100,200,1\na2,50,70,1\n",
     .spec = "'columns': {'load': ['x', 'y']}", .lines = "all loads: 150 60"},
    {"loads, less a taxon left out", .loads = "sample,load\na1,1500\na2,1203\n",
     .spec = "'exclude': {'taxa': ['t1']}", .lines = "all loads: 500 1200",
     .notice = "loads_reduced"},
    {"two columns of loads", .loads = "sample,copies,cells\na1,50,60\na2,50,70\n",
     .fault = "ambiguous_column", .field = "columns.load", .choice = "cells"},
};

START_TEST(spellings_change_nothing)
{
    txs_check_case(&spellings[_i]);
}
END_TEST

START_TEST(pipelines_are_understood)
{
    txs_check_case(&pipelines[_i]);
}
END_TEST

START_TEST(samples_are_joined_by_id)
{
    txs_check_case(&joins[_i]);
}
END_TEST

START_TEST(scales_and_loads_are_read)
{
    txs_check_case(&scales[_i]);
}
END_TEST

START_TEST(one_reply_lists_the_faults_of_every_file)
{
    txs_case input = {.abundance = SECOND_ROW("3,,x"),
                      .samples = "sample,subject,time,drug\na1,m1,start,0\na2,m1,1,1\nb1,m2,0,0\n"
                                 "b2,m2,1,0\nb2,m2,2,0\n",
                      .taxonomy = "id,colour,size\nt1,red,1\n",
                      .schedule = "name,start,end\nx,3,1\n",
                      .loads = "sample,load\na1,-4\n",
                      .spec = "'interventions': ['drug', 'diet'], 'columns': {'load': 'load'}"};
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    ck_assert(!txs_try_import(&input, &output, &error));
    const char *const expected[][2] = {
        {"empty_cell", "abundance"},   {"not_a_number", "abundance"},
        {"duplicate_id", "samples"},   {"time_words", "samples"},
        {"unknown_column", "samples"}, {"missing_column", "taxonomy"},
        {"out_of_range", "loads"},     {"ends_before_start", "schedule"}};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        ck_assert_str_eq(txs_assert_fault(error, expected[i][0])->file, expected[i][1]);
    }
}
END_TEST

START_TEST(a_decimal_comma_far_down_rereads_the_rows_above)
{
    g_autoptr(GString) table = g_string_new("id;a1;a2\nfirst;1.200;5\n");
    for (int j = 0; j < 100; j++) {
        g_string_append_printf(table, "t%d;0;0\n", j);
    }
    g_string_append(table, "last;0;40,5\n");
    txs_check_case(&(txs_case){"late evidence", table->str,
                               .lines = "sample a1 m1 0: first=1200\n"
                                        "sample a2 m1 1.5: first=5 last=40.5"});
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, spellings_change_nothing, 0, G_N_ELEMENTS(spellings));
    tcase_add_loop_test(cases, pipelines_are_understood, 0, G_N_ELEMENTS(pipelines));
    tcase_add_loop_test(cases, samples_are_joined_by_id, 0, G_N_ELEMENTS(joins));
    tcase_add_loop_test(cases, scales_and_loads_are_read, 0, G_N_ELEMENTS(scales));
    tcase_add_test(cases, one_reply_lists_the_faults_of_every_file);
    tcase_add_test(cases, a_decimal_comma_far_down_rereads_the_rows_above);
}
