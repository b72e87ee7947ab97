#include "ir/team.h"

bool team_contains(Team outer, Team inner) {
    static const int ranks[] = {
        [TEAM_THREAD] = 0, [TEAM_WARP] = 1, [TEAM_BLOCK] = 2, [TEAM_GRID] = 3};
    return ranks[outer] >= ranks[inner];
}

typedef struct {
    const char *name;
    Team team;
} ScopeRow;

// A longer name comes before any that it starts with.
static const ScopeRow SCOPES[] = {
    {"global", TEAM_GRID},
    {"local.fragment", TEAM_BLOCK}, // tilelang's tile, before it is dealt out to the threads
    {"local.reducer", TEAM_BLOCK},
    {"local", TEAM_THREAD},
    {"shared", TEAM_BLOCK},
    {"warp", TEAM_WARP},
    {"wmma", TEAM_WARP},
    {"m16n8k8", TEAM_WARP},
    {"metal", TEAM_WARP},
    {"tmem", TEAM_BLOCK},
    {"trn", TEAM_BLOCK},
    {"amx", TEAM_THREAD},
    {"texture", TEAM_GRID},
};

static const ScopeRow *find_scope(Text scope) {
    for (size_t i = 0; i < COUNT_OF(SCOPES); i++) {
        const size_t length = strlen(SCOPES[i].name);
        if (text_starts_with(scope, SCOPES[i].name) &&
            (scope.length == length || scope.bytes[length] == '.'))
            return &SCOPES[i];
    }
    return NULL;
}

Team scope_team(Text scope) {
    const ScopeRow *row = find_scope(scope);
    return row ? row->team : TEAM_GRID;
}

bool scope_is_known(Text scope) {
    return find_scope(scope) != NULL;
}

void scope_suggest(Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(SCOPES); i++)
        suggestion_offer(suggestion, text_of(SCOPES[i].name));
    suggestion_offer(suggestion, TEXT("shared.dyn"));
}
