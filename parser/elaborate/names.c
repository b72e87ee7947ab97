// Each name has a stack of the bindings that it has had in the open scopes, so a lookup takes the
// same time however many there are.
#include "parser/elaborate/names.h"

#include "parser/elaborate/signature.h"

// What a name was found to mean in one scope of the file. It is worked out once for a kernel.
typedef struct Outer Outer;
struct Outer {
    const PythonScope *scope;
    Value value;
    bool pending; // it is being worked out
    Outer *next;
};

struct Name {
    Binding *innermost;
    Outer *outers;
    Span last_binding; // for a message about a name whose scope has ended
};

static Name *name_entry(Elaborator *elaborator, Text text) {
    Name *name = text_map_get(&elaborator->names, text);
    if (!name) {
        name = ARENA_NEW(elaborator->arena, Name);
        text_map_put(elaborator->arena, &elaborator->names, text, name);
    }
    return name;
}

size_t scope_open(Elaborator *elaborator) {
    elaborator->level++;
    return elaborator->bound.count;
}

static void retire(Elaborator *elaborator, const Binding *binding) {
    if (binding->awaits_use)
        note_loss(elaborator, "the unused name", binding->span);
}

void scope_close(Elaborator *elaborator, size_t mark) {
    while (elaborator->bound.count > mark) {
        Name *name = elaborator->bound.items[--elaborator->bound.count];
        retire(elaborator, name->innermost);
        name->innermost = name->innermost->shadowed;
    }
    elaborator->level--;
}

size_t activation_enter(Elaborator *elaborator, Activation activation) {
    const size_t mark = scope_open(elaborator);
    activation.base = elaborator->level;
    elaborator->activation = arena_copy(elaborator->arena, &activation, sizeof activation);
    return mark;
}

Binding *name_bind(Elaborator *elaborator, Text text, Span span, Value value) {
    if ((value.kind == VALUE_EXPR || value.kind == VALUE_BUFFER) && value.name) {
        if (value.name->length == 0)
            *value.name = text;
        value.name = NULL;
    }
    Name *name = name_entry(elaborator, text);
    Binding *binding = name->innermost;
    if (binding && binding->level == elaborator->level) {
        retire(elaborator, binding);
    } else {
        binding = ARENA_ARRAY(elaborator->arena, Binding, 1);
        binding->shadowed = name->innermost;
        name->innermost = binding;
        VECTOR_PUSH(elaborator->arena, &elaborator->bound, name);
    }
    *binding = (Binding){
        .value = value, .span = span, .level = elaborator->level, .shadowed = binding->shadowed};
    name->last_binding = span;
    return binding;
}

static bool can_see(const Activation *activation, const Binding *binding) {
    while (binding->level < activation->base) {
        if (!activation->definer || binding->level > activation->defined)
            return false;
        activation = activation->definer;
    }
    return true;
}

static Binding *visible_binding(const Elaborator *elaborator, const Name *name) {
    Binding *binding = name ? name->innermost : NULL;
    while (binding && !can_see(elaborator->activation, binding))
        binding = binding->shadowed;
    return binding;
}

Binding *name_find(const Elaborator *elaborator, Text name) {
    return visible_binding(elaborator, text_map_get(&elaborator->names, name));
}

static Value refuse_unbound(Elaborator *elaborator, const Name *name, Text text, Span span) {
    if (elaborator->has_gap)
        return value_of_kind(VALUE_INVALID);
    if (name->last_binding.end && !elaborator->abandoned) {
        refuse(elaborator, span, "'%.*s' is used outside its scope", TEXT_ARGS(text));
        report_note(elaborator->context, name->last_binding, "it is bound here");
        return value_of_kind(VALUE_INVALID);
    }
    Suggestion suggestion = {.word = text};
    for (size_t i = elaborator->bound.count; i-- > 0;)
        suggestion_offer(&suggestion,
                         text_in(elaborator->source, elaborator->bound.items[i]->innermost->span));
    suggestion_offer(&suggestion, TEXT("range"));
    return refuse(elaborator, span, "'%.*s' is not defined%s", TEXT_ARGS(text),
                  did_you_mean(elaborator->context, &suggestion));
}

static OuterName resolve(const Elaborator *elaborator, Text text, Span span) {
    if (!elaborator->document)
        return (OuterName){.kind = OUTER_UNBOUND};
    return document_resolve(elaborator->document, elaborator->activation->scope, span.start, text);
}

static Value outside_value(Elaborator *elaborator, Name *name, Text text, Span span) {
    Outer *outer = name->outers;
    while (outer && outer->scope != elaborator->activation->scope)
        outer = outer->next;
    if (outer && outer->pending)
        return refuse_without_python(elaborator, span, "'%.*s', which is defined by itself,",
                                     TEXT_ARGS(text));
    if (outer)
        return outer->value;

    const OuterName found = resolve(elaborator, text, span);
    const Value declared = signature_declare(elaborator, text, span, found.kind);
    if (declared.kind != VALUE_ABSENT)
        return declared;
    outer = ARENA_ARRAY(elaborator->arena, Outer, 1);
    *outer = (Outer){.scope = elaborator->activation->scope, .pending = true, .next = name->outers};
    name->outers = outer;
    outer->value = outer_value(elaborator, text, span, found);
    if (outer->value.kind == VALUE_ABSENT)
        outer->value = refuse_unbound(elaborator, name, text, span);
    outer->pending = false;
    return outer->value;
}

// A variable or a scalar gets a node for each use, so that the use has a place of its own.
static Value used_here(Elaborator *elaborator, Value value) {
    if (value.kind != VALUE_EXPR)
        return value;
    if (value.expr->kind == EXPR_VAR)
        return value_of_expr(expr_var(elaborator->context, value.expr->var));
    if (value.expr->kind == EXPR_LOAD && value.expr->size <= 2)
        return value_of_expr(expr_load(elaborator->context, value.expr->access.buffer,
                                       value.expr->access.indices, value.expr->access.predicate));
    return charge(elaborator, value.expr->size) ? value : value_of_kind(VALUE_INVALID);
}

Value name_value(Elaborator *elaborator, Text text, Span span) {
    Name *name = name_entry(elaborator, text);
    Binding *binding = visible_binding(elaborator, name);
    if (!binding)
        return used_here(elaborator, outside_value(elaborator, name, text, span));
    binding->awaits_use = false;
    binding->used_by = elaborator->statement;
    return used_here(elaborator, binding->value);
}
