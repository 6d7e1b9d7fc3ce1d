#pragma once

namespace limn::io {

/// Call this before any use of ITK, from any thread. ITK makes each of its globals when it is first needed, and lists
/// them all in one map that has no lock. This makes them ahead, once.
void setUpItk();

}  // namespace limn::io
