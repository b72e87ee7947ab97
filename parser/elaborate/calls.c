#include "parser/elaborate/calls.h"

enum { ENDS_FORMAL = 1, ENDS_WORD = 2 };

static Text take_until(const char **cursor, uint8_t end) {
    static const uint8_t ends[UINT8_MAX + 1] = {['\0'] = ENDS_FORMAL | ENDS_WORD,
                                                [','] = ENDS_FORMAL | ENDS_WORD,
                                                ['='] = ENDS_WORD,
                                                [':'] = ENDS_WORD};
    const char *start = *cursor;
    while (!(ends[(uint8_t) * *cursor] & end))
        ++*cursor;
    return (Text){start, (size_t)(*cursor - start)};
}

bool next_formal(const char **parameters, Formal *formal) {
    const char *cursor = *parameters;
    if (*cursor == '\0')
        return false;
    *formal = (Formal){.stars = cursor[0] != '*'   ? STARS_NONE
                                : cursor[1] != '*' ? STARS_ONE
                                                   : STARS_TWO};
    cursor += formal->stars;
    formal->name = take_until(&cursor, ENDS_WORD);
    if (*cursor == ':') {
        cursor++;
        formal->conversion = take_until(&cursor, ENDS_WORD);
    }
    if (*cursor == '=') {
        cursor++;
        formal->optional = true;
        formal->default_value = take_until(&cursor, ENDS_FORMAL);
    }
    *parameters = *cursor == ',' ? cursor + 2 : cursor;
    return true;
}

// A parameter list, taken apart.
typedef struct {
    Text names[MOST_PARAMETERS];
    bool optional[MOST_PARAMETERS];
    size_t count, positional_count;
    bool takes_rest, takes_options;
} Formals;

static void read_formals(const char *parameters, Formals *formals) {
    formals->count = formals->positional_count = 0;
    formals->takes_rest = formals->takes_options = false;
    bool after_star = false;
    for (Formal formal; next_formal(&parameters, &formal);) {
        if (formal.stars == STARS_NONE) {
            formals->optional[formals->count] = formal.optional;
            formals->names[formals->count++] = (Text){formal.name.bytes, formal.name.length};
            formals->positional_count += !after_star;
        } else if (formal.stars == STARS_ONE) {
            after_star = true;
            formals->takes_rest = formal.name.length > 0;
        } else {
            formals->takes_options = true;
        }
    }
}

static void refuse_keyword(Elaborator *elaborator, const Call *call, const Formals *formals,
                           const Keyword *keyword) {
    Suggestion suggestion = {.word = keyword->name};
    for (size_t i = 0; i < formals->count; i++)
        suggestion_offer(&suggestion, formals->names[i]);
    refuse(elaborator, keyword->name_span, "%s has no parameter '%.*s'%s",
           quote_source(elaborator, call->callee), TEXT_ARGS(keyword->name),
           did_you_mean(elaborator->context, &suggestion));
}

static bool bind_keywords(Elaborator *elaborator, const Formals *formals, Arguments *arguments) {
    const Call *call = arguments->call;
    KeywordVector options = {0};
    bool valid = true;
    for (size_t i = 0; i < call->keywords.count; i++) {
        const Keyword *keyword = &call->keywords.items[i];
        size_t place = 0;
        while (place < formals->count && !text_equal(formals->names[place], keyword->name))
            place++;
        if (place == formals->count && formals->takes_options) {
            VECTOR_PUSH(elaborator->arena, &options, *keyword);
        } else if (place == formals->count) {
            refuse_keyword(elaborator, call, formals, keyword);
            valid = false;
        } else if (arguments->values[place].kind != VALUE_ABSENT) {
            refuse(elaborator, keyword->name_span, "%s is given '%.*s' twice",
                   quote_source(elaborator, call->callee), TEXT_ARGS(keyword->name));
            valid = false;
        } else {
            arguments->values[place] = keyword->value;
        }
    }
    arguments->options = LIST_OF(KeywordList, options);
    return valid;
}

bool bind_arguments(Elaborator *elaborator, const Call *call, const char *parameters,
                    Arguments *arguments) {
    Formals formals;
    read_formals(parameters, &formals);
    const ValueList given = call->positional;
    const size_t named =
        given.count < formals.positional_count ? given.count : formals.positional_count;
    if (given.count > named && !formals.takes_rest) {
        refuse(elaborator, given.items[named].span,
               "%s takes at most %zu positional argument%s, and is given %zu",
               quote_source(elaborator, call->callee), named, named == 1 ? "" : "s", given.count);
        return false;
    }
    arguments->call = call;
    arguments->rest = named ? (ValueList){given.items + named, given.count - named} : given;
    static const Value absent = {.kind = VALUE_ABSENT};
    for (size_t i = 0; i < formals.count; i++)
        arguments->values[i] = *(i < named ? &given.items[i] : &absent);
    if (!bind_keywords(elaborator, &formals, arguments))
        return false;
    for (size_t i = 0; i < formals.count; i++) {
        if (!formals.optional[i] && arguments->values[i].kind == VALUE_ABSENT) {
            refuse(elaborator, call->span, "%s needs the argument '%.*s'",
                   quote_source(elaborator, call->callee), TEXT_ARGS(formals.names[i]));
            return false;
        }
    }
    return true;
}

Value take_keyword(Elaborator *elaborator, Call *call, const char *name) {
    const KeywordList all = call->keywords;
    for (size_t i = 0; i < all.count; i++) {
        if (!text_is(all.items[i].name, name))
            continue;
        Keyword *others = arena_copy(elaborator->arena, all.items, all.count * sizeof *others);
        memmove(&others[i], &others[i + 1], (all.count - i - 1) * sizeof *others);
        call->keywords = (KeywordList){others, all.count - 1};
        return all.items[i].value;
    }
    return value_of_kind(VALUE_ABSENT);
}

const Builtin *builtin_find(BuiltinList rows, Text name) {
    size_t low = 0;
    size_t high = rows.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        const int order = text_compare_string(name, rows.items[middle].name);
        if (order == 0)
            return &rows.items[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

void builtin_suggest(BuiltinList rows, Suggestion *suggestion) {
    for (size_t i = 0; i < rows.count; i++)
        suggestion_offer(suggestion, text_of(rows.items[i].name));
}

Value builtin_call(Elaborator *elaborator, const Builtin *row, const Call *call) {
    Arguments arguments;
    arguments.variant = row->variant;
    if (!bind_arguments(elaborator, call, row->parameters, &arguments))
        return value_of_kind(VALUE_INVALID);
    return row->run(elaborator, &arguments);
}
