// Each name has a stack of the bindings that it has had in the open scopes, so a lookup takes the
// same time however many there are.
#include "parser/elaborate/names.h"

#include "parser/elaborate/outer.h"
#include "parser/elaborate/signature.h"

struct Name {
    Binding *innermost;
    Value outer;       // what the kernel's own code has found it to mean in the file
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

Activation *activation_enter(Elaborator *elaborator, Activation activation) {
    activation.caller = elaborator->activation;
    activation.mark = scope_open(elaborator);
    return elaborator->activation = arena_copy(elaborator->arena, &activation, sizeof activation);
}

void activation_leave(Elaborator *elaborator) {
    Activation *activation = elaborator->activation;
    for (size_t i = activation->mark; activation->is_kept && i < elaborator->bound.count; i++) {
        const Binding *binding = elaborator->bound.items[i]->innermost;
        text_map_put(elaborator->arena, &activation->kept, binding->name, binding);
    }
    scope_close(elaborator, activation->mark);
    activation->has_ended = true;
    elaborator->activation = activation->caller;
}

Activation activation_within(Elaborator *elaborator) {
    Activation *definer = elaborator->activation;
    return (Activation){.definer = definer,
                        .defined = elaborator->level,
                        .document = definer->document,
                        .viewpoint = definer->viewpoint,
                        .is_python = definer->is_python};
}

Binding *name_bind(Elaborator *elaborator, Text text, Span span, Value value) {
    Activation *activation = elaborator->activation;
    if ((value.kind == VALUE_EXPR || value.kind == VALUE_BUFFER) && value.name) {
        if (value.name->length == 0)
            *value.name = text;
        // What Python hands on is still new to the kernel.
        value.name = activation->is_python ? value.name : NULL;
    }
    activation->has_mutable = activation->has_mutable || value_is_mutable(value);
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
    *binding = (Binding){.value = value,
                         .name = text,
                         .owner = activation,
                         .span = span,
                         .level = elaborator->level,
                         .shadowed = binding->shadowed};
    name->last_binding = span;
    return binding;
}

static Binding *visible_binding(const Elaborator *elaborator, const Name *name, Text text) {
    size_t level = elaborator->level;
    for (const Activation *code = elaborator->activation; name && code; code = code->definer) {
        if (code->has_ended && !code->definer) // a statement of the file, whose names live on there
            break;
        Binding *binding = code->has_ended ? text_map_get(&code->kept, text) : name->innermost;
        while (binding && !code->has_ended && (binding->owner != code || binding->level > level))
            binding = binding->shadowed;
        if (binding)
            return binding;
        level = code->defined;
    }
    return NULL;
}

Binding *name_find(const Elaborator *elaborator, Text text) {
    return visible_binding(elaborator, text_map_get(&elaborator->names, text), text);
}

static OuterName resolve(const Elaborator *elaborator, Text text) {
    const Activation *code = elaborator->activation;
    const Activation *root = code;
    while (root->definer)
        root = root->definer;
    Viewpoint viewpoint = code->viewpoint;
    if (root->has_ended && root->end > 0 && text_map_get(&root->kept, text))
        viewpoint.offset = root->end;
    return code->document ? python_resolve(code->document, viewpoint, text)
                          : (OuterName){.kind = OUTER_UNBOUND};
}

static Value refuse_unbound(Elaborator *elaborator, const Name *name, Text text, Span span) {
    if (elaborator->has_gap)
        return value_of_kind(VALUE_INVALID);
    if (resolve(elaborator, TEXT("*")).kind != OUTER_UNBOUND)
        return refuse_without_python(elaborator, span, "'%.*s', which 'import *' may bind,",
                                     TEXT_ARGS(text));
    if (name->last_binding.end && !elaborator->abandoned && !elaborator->activation->is_python) {
        refuse(elaborator, span, "'%.*s' is used outside its scope", TEXT_ARGS(text));
        report_note(elaborator->context, name->last_binding, "it is bound here");
        return value_of_kind(VALUE_INVALID);
    }
    Suggestion suggestion = {.word = text};
    for (size_t i = elaborator->bound.count; i-- > 0;)
        suggestion_offer(&suggestion, elaborator->bound.items[i]->innermost->name);
    suggestion_offer(&suggestion, TEXT("range"));
    return refuse(elaborator, span, "'%.*s' is not defined%s", TEXT_ARGS(text),
                  did_you_mean(elaborator->context, &suggestion));
}

static Value outside_value(Elaborator *elaborator, Name *name, Text text, Span span) {
    const bool is_kernel = !elaborator->activation->caller;
    if (is_kernel && name->outer.kind != VALUE_ABSENT)
        return name->outer;
    const OuterName found = resolve(elaborator, text);
    Value value = is_kernel ? signature_declare(elaborator, text, span, found.kind)
                            : value_of_kind(VALUE_ABSENT);
    if (value.kind != VALUE_ABSENT)
        return value;
    value = outer_value(elaborator, text, span, found);
    if (value.kind == VALUE_ABSENT)
        value = refuse_unbound(elaborator, name, text, span);
    if (is_kernel)
        name->outer = value;
    return value;
}

// A variable or a scalar gets a node for each use, so that the use has a place of its own.
static Value used_here(Elaborator *elaborator, Value value) {
    if (value.kind != VALUE_EXPR || value.name)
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
    Binding *binding = visible_binding(elaborator, name, text);
    if (!binding)
        return used_here(elaborator, outside_value(elaborator, name, text, span));
    if (binding->is_read && binding->value.is_iterator)
        return refuse_without_python(elaborator, span, "a second use of the iterator '%.*s'",
                                     TEXT_ARGS(text));
    binding->is_read = true;
    binding->awaits_use = false;
    binding->used_by = elaborator->statement;
    return used_here(elaborator, binding->value);
}

bool name_is_script(const Elaborator *elaborator, Text text) {
    const Name *name = text_map_get(&elaborator->names, text);
    return name && !name->innermost && !elaborator->activation->caller &&
           name->outer.kind == VALUE_PATH && name->outer.space == SPACE_SCRIPT &&
           name->outer.text.length == 0;
}
