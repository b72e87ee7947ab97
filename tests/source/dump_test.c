// The stages of pass dumps, from folders and from logs.
#include "source/dump.h"
#include "tests/support/command.h"

#define HEADER "# from tvm.script import ir as I\n# from tvm.script import tirx as T\n\n"
#define MODULE HEADER "@I.ir_module\nclass Module:\n    pass\n"
#define KERNEL(name) "@T.prim_func\ndef " name "():\n    T.evaluate(0)\n"
#define INFO(name) "Running Pass: transform.PassInfo(opt_level=0, name=\"" name "\", required=())\n"

// A line for each stage, with its name, its pass and the lines above it; then the messages.
static const char *stages_of(const char *name) {
    Dump dump;
    Writer out = {0};
    const bool opened = dump_open(&dump, scratch_path(name));
    for (size_t i = 0; opened && i < dump.stages.count; i++) {
        const DumpStage *stage = &dump.stages.items[i];
        write_format(&out, "%s|%s|%zu\n", stage->name, stage->pass, stage->lines_before);
    }
    for (size_t i = 0; i < dump.diagnostics.list.count; i++)
        test_write_message(&out, &dump.diagnostics.list.items[i]);
    dump_close(&dump);
    return test_take(&out);
}

static const char *stages_of_log(const char *log) {
    scratch_write("a.log", log);
    return stages_of("a.log");
}

Test(dump, a_folder_is_in_the_order_of_its_numbers) {
    scratch_write("d/10_tirx.Simplify.py", MODULE);
    scratch_write("d/9_s_tir.ThreadSync.py", MODULE);
    scratch_write("d/000_input.tir", MODULE);
    scratch_write("d/kernel1.cu", "");
    scratch_write("d/notes.txt", "");
    assert_text(stages_of("d"), "000_input.tir|input|0\n9_s_tir.ThreadSync.py|ThreadSync|0\n"
                                "10_tirx.Simplify.py|Simplify|0\n"
                                "warning: 'notes.txt' has no number, so it is not a stage\n");
}

Test(dump, a_folder_that_is_empty_or_mixes_two_compilations_is_refused) {
    scratch_write("d/a.cu", "");
    assert_contains(stages_of("d"), "error: there is no stage here");
    scratch_write("d/001_A.py", MODULE);
    scratch_write("d/001_B.py", MODULE);
    assert_contains(stages_of("d"), "error: '001_A.py' and '001_B.py' have the same number");
    assert_contains(stages_of("absent"), "error: cannot read it");
}

Test(dump, a_banner_names_the_pass_above_it_or_below_it) {
    assert_text(stages_of_log("After " INFO("tirx.A") MODULE "After " INFO("s_tir.B") MODULE),
                "After tirx.A|A|1\nAfter s_tir.B|B|8\n");
    assert_text(stages_of_log("Before " INFO("tirx.A") MODULE "Before " INFO("s_tir.B") MODULE),
                "Before tirx.A||1\nAfter tirx.A|A|8\n");
    assert_text(stages_of_log("After Running Pass: The meta data of the pass - pass name: "
                              "tir.Simplify, opt_level: 0, required passes: []\n\n" MODULE),
                "After tir.Simplify|Simplify|0\n");
}

Test(dump, banners_that_people_write) {
    assert_text(stages_of_log("===== After 018_tirx.Flatten =====\nsome chatter\n" MODULE
                              "chatter\n# --- Unroll ---\n" MODULE MODULE
                              "[10:00:01] after pass 3: Fuse: " MODULE),
                "After 018_tirx.Flatten|Flatten|1\nUnroll|Unroll|10\nstage 3||16\n"
                "[10:00:01] after pass 3: Fuse|Fuse|22\n");
}

Test(dump, bare_kernels_share_a_stage_until_a_name_comes_again) {
    assert_text(stages_of_log(KERNEL("f") KERNEL("g") KERNEL("f") "after A\n" KERNEL("h")),
                "stage 1||0\nstage 2||6\nafter A|A|10\n");
}

Test(dump, a_stage_is_its_own_text) {
    scratch_write("a.log", "After A\n" MODULE "noise\nAfter B\n" MODULE "done\n");
    scratch_write("d/1_A.py", MODULE);
    const char *const names[] = {"a.log", "d"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Dump dump;
        cr_assert(dump_open(&dump, scratch_path(names[i])));
        for (size_t j = 0; j < dump.stages.count; j++) {
            Writer text = {0};
            cr_assert_eq(dump_read(&dump.stages.items[j], &text), 0);
            assert_text(test_take(&text), MODULE);
        }
        dump_close(&dump);
    }
}
