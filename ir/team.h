// The nested sets of a machine's threads, and which of them shares each scope of memory.
#ifndef IR_TEAM_H
#define IR_TEAM_H

#include "ir/support/text.h"

// A set of threads that share a copy of some memory, or that wait for each other.
typedef enum { TEAM_THREAD, TEAM_WARP, TEAM_BLOCK, TEAM_GRID } Team;

// Whether a team of the first kind is made of whole teams of the second.
bool team_contains(Team outer, Team inner);

// Who shares one copy of a buffer in this scope. What follows a dot is a tag that changes nothing,
// as in "shared.dyn". A scope that is not known is taken for global.
Team scope_team(Text scope);

// Whether the part before any dot is a scope of TVM or of one of its descendants.
bool scope_is_known(Text scope);

// Offers the usual scopes as corrections.
void scope_suggest(Suggestion *suggestion);

#endif
