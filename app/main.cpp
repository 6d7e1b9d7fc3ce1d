#include <exception>
#include <iostream>
#include <new>
#include <tuple>

#include "app/cli/CommandLine.h"
#include "app/commands/Commands.h"
#include "app/wiring/BundledData.h"
#include "app/wiring/Wiring.h"
#include "engine/core/platform/Process.h"
#include "engine/core/platform/StopSignals.h"

int main(int argc, char** argv) {
    using namespace limn::app;
    try {
        std::ignore = limn::processStart();  // Noted now, while the process is young.
        useBundledData();
        setLibraryDefaults();
        const int status = runCommandLine({argv + 1, argv + argc}, allCommands(), LIMN_VERSION);
        std::cout.flush();
        limn::passOnStopSignal();
        if (std::cout) return status;
        std::cerr << "limn: the results could not be written to standard output. Is the disk full?\n";
    } catch (const UsageError& error) {
        std::cerr << "limn: " << error.what() << '\n';
        return 2;
    } catch (const std::bad_alloc&) {
        std::cerr << "limn: there is not enough memory. Close other programs, or use a larger machine.\n";
    } catch (const std::exception& error) {
        std::cerr << "limn: " << error.what() << '\n';
    }
    return 1;
}
