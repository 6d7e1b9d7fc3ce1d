#pragma once

#include <functional>

namespace limn::learn {

/// Does each piece of work on one CPU thread, as many at once as `threads`. That is quicker than spreading each small
/// operation over all of them, and no thread spins while it waits for another. The first exception is thrown again.
void sideBySide(int count, int threads, const std::function<void(int)>& work);

}  // namespace limn::learn
