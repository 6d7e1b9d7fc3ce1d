#pragma once

#include "engine/io/store/Database.h"

// The formats of a study's SQLite file, and the way from each to the next.
namespace limn::io {

inline constexpr int storeFormat = 2;

/// 0 if it is empty, as when its making was interrupted. Throws Error if it is newer than this Limn, or no study store.
[[nodiscard]] int formatOf(const Database& database);
/// Makes the tables or brings them up to date, in one transaction.
void upgradeStore(Database& database);
/// Lets a reader of an older store see the tables that it lacks, without changing the file.
void emulateUpgrade(Database& database);

}  // namespace limn::io
