#pragma once

// SIGINT, SIGTERM and a batch system's SIGUSR1, for a command that has something to save first.
namespace limn {

/// From now on the first of them is only noted, and a second ends the process. One that was ignored stays so.
void catchStopSignals();
[[nodiscard]] bool stopSignalCaught();
/// Ends the process by the signal that was caught, if any, so that a calling script sees it as interrupted.
void passOnStopSignal();

}  // namespace limn
