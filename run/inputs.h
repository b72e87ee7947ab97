// Binds a function's parameters. What the user gave is checked against the signature, and tells the
// symbolic sizes; the rest is made up by a recipe. Another version of the function can then share
// the very same arrays, parameter by parameter, whatever it calls them and however it shapes them.
#ifndef RUN_INPUTS_H
#define RUN_INPUTS_H

#include "run/given.h"
#include "run/made_up.h"
#include "run/move.h"

// How the sizes that nothing tells are made up.
typedef enum {
    SIZES_RAGGED, // all different, and multiples of no tile
    SIZES_ROUND,  // all one power of two
    SIZES_TINY,
    SIZES_LARGE, // ragged too, and enough for several blocks
    SIZES_KIND_COUNT
} SizesKind;

typedef struct {
    uint64_t seed;
    SizesKind sizes;
    bool leaves_gaps;       // symbolic strides and offsets are not those of a compact array
    bool positive_floats;   // for a kernel that takes roots or logarithms
    RelayoutList relayouts; // where the other version has moved the elements of a parameter
} Recipe;

typedef struct {
    PortStorage storage;
    bool is_made_up; // and not a size
    MadeUp source;
    Move *move; // or NULL
    bool owns_array;
} BoundInput;

typedef struct {
    RunSignature signature;
    Sizes sizes;
    VECTOR(const Var *) made_up_sizes;
    BoundInput *items;      // one for each port
    RunArgument *arguments; // the same
} RunInputs;

// Both return false after reporting an error. The inputs must be freed either way, and `original`
// must outlive those that share it.
bool inputs_bind(Context *context, RunInputs *inputs, const Function *function, GivenList givens,
                 Recipe recipe);
bool inputs_share(Context *context, RunInputs *inputs, const Function *function,
                  const RunInputs *original);
void inputs_free(RunInputs *inputs);

// Makes a made-up input again, from another range.
void inputs_remake(RunInputs *inputs, size_t port, MadeUpRange range);

// Runs the function on them. `request` gives all but the function, the arguments and the sizes.
Run inputs_run(Context *context, const RunInputs *inputs, RunRequest request);

// A new array that holds `given` as the run holds that parameter, whose number goes to `port`. NULL
// after an error.
Array *inputs_store(Context *context, const RunInputs *inputs, const Given *given, size_t *port);

// The other way: a new array in the parameter's own shape, which reads from `stored`.
Array *inputs_load(Arena *arena, const RunInputs *inputs, size_t port, Array *stored);

#endif
