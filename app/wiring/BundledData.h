#pragma once

namespace limn::app {

/// Libraries look for their data where they were built. If the program has brought its own, points them there.
/// Through the environment, so before any other thread starts. What the user has set there stays.
void useBundledData();

}  // namespace limn::app
