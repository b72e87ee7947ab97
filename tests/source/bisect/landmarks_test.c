#include "source/bisect/landmarks.h"
#include "tests/support/fixture.h"

#define LANDMARKS(is_tilelang, ...)                                                                \
    landmarks_of((PassNames){(const char *[]){__VA_ARGS__},                                        \
                             sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)},        \
                 is_tilelang)

Test(landmarks, barriers_are_owed_from_the_last_thread_sync) {
    const DumpLandmarks landmarks =
        LANDMARKS(false, "BindTarget", "ThreadSync", "ThreadSync", "ConvertSSA", "MakePackedAPI");
    cr_assert(landmarks.is_known);
    cr_assert_eq(landmarks.barriers, 2);
    cr_assert_eq(landmarks.guards, 0);
    cr_assert_eq(landmarks.packed, 4);
}

Test(landmarks, a_later_pass_stands_for_one_that_is_left_out) {
    cr_assert_eq(LANDMARKS(false, "BindTarget", "LowerThreadAllreduce", "SplitHostDevice").barriers,
                 1);
    cr_assert_eq(LANDMARKS(true, "input", "LowerTileOp", "Simplify", "FlattenBuffer").guards, 3);
}

Test(landmarks, tilelang_splits_before_it_adds_barriers) {
    cr_assert_eq(
        LANDMARKS(true, "LowerThreadAllreduce", "SplitHostDevice", "MakePackedAPI").barriers, 2);
    cr_assert_eq(LANDMARKS(true, "VectorizeLoop", "LegalizeSafeMemoryAccess").guards, 1);
}

Test(landmarks, other_names_say_nothing) {
    cr_assert_not(LANDMARKS(false, "", "Thread", "Sync", "Flatten").is_known);
}

Test(landmarks, tilelang_is_known_by_its_names) {
    cr_assert(is_from_tilelang(TEXT("with T.sblock(\"tilelang_root\"):")));
    cr_assert_not(is_from_tilelang(TEXT("with T.sblock(\"root\"): html.x")));
}
