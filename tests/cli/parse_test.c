// What `irc parse` shows besides kernels.
#include "tests/support/command.h"

Test(parse, shows_the_attributes_of_a_module) {
    const char *module = "@I.ir_module\nclass M:\n    I.module_attrs({\"answer\": 42})\n"
                         "    @T.prim_func\n    def f(): pass\n";
    assert_contains(run("irc parse", module).out, "answer");
    assert_contains(run("irc parse --json", module).out, "answer");
    assert_text(run("irc parse -q", module).out, "");
    assert_lacks(run("irc parse --function f", module).out, "answer");
}
