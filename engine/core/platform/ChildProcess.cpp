#include "engine/core/platform/ChildProcess.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/platform/Process.h"

namespace limn {
namespace {

template <class Call>
auto despiteSignals(const Call& call) {
    auto result = call();
    while (result < 0 && errno == EINTR) result = call();
    return result;
}

std::pair<Descriptor, Descriptor> socketsToChild() {
    auto ends = Descriptor::socketPair();
    if (!ends.first) throw Error("A program could not be started: " + std::generic_category().message(errno));
    return ends;
}

// Runs between fork and exec in a threaded program, so it must not allocate or lock.
[[noreturn]] void becomeChild(char* const* arguments, pid_t parent, int talk, int report, bool givesWay) {
    if (givesWay) setpgid(0, 0);
    // A suspended child would never notice that its input has closed.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    if (givesWay) {
        setThreadNiceness(lowestPriority);
        const int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
        [[maybe_unused]] const auto written = write(score, "1000", 4);
    }
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
        dup2(talk, stream);
        fcntl(stream, F_SETFD, 0);
    }
    execvp(arguments[0], arguments);
    const int cause = errno;
    ::send(report, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(127);
}

}  // namespace

std::vector<char*> pointersTo(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return pointers;
}

bool ChildProcess::Ending::killed() const { return signal == SIGKILL; }

std::string ChildProcess::Ending::description() const {
    if (signal == 0) return "exited with status " + std::to_string(exitStatus);
    if (killed()) return "was killed, perhaps for lack of memory";
    if (signal == SIGTERM) return "was ended by another program";
    return "crashed with signal " + std::to_string(signal);
}

ChildProcess::ChildProcess(const std::vector<std::string>& command, std::function<void(std::string)> onLine,
                           std::function<void(Ending)> onEnd, Standing standing) {
    if (command.empty()) throw Error("There is no program to start.");
    std::vector<std::string> words = command;
    const std::vector<char*> arguments = pointersTo(words);

    auto talk = socketsToChild(), report = socketsToChild();  // The second of each is the child's end.
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ == 0)
        becomeChild(arguments.data(), parent, talk.second.number(), report.second.number(),
                    standing == Standing::GivesWay);
    int cause = pid_ < 0 ? errno : 0;
    report.second = Descriptor();
    if (pid_ > 0 && despiteSignals([&] { return read(report.first.number(), &cause, sizeof cause); }) > 0)
        despiteSignals([&] { return waitpid(pid_, nullptr, 0); });
    if (cause != 0) throw Error(command.front(), "could not be started: " + std::generic_category().message(cause));

    socket_ = std::move(talk.first);
    writer_ = std::jthread([this](const std::stop_token& stop) { writeLines(stop); });
    watcher_ = std::jthread([this, heard = std::move(onLine), ended = std::move(onEnd)] {
        std::jthread reader([&] { readLines(heard); });
        const Ending ending = awaitEnd();
        kill(-pid_, SIGKILL);
        shutdown(socket_.number(), SHUT_RDWR);  // What it wrote can still be read, and then the reader ends.
        reader.join();
        ended(ending);
    });
}

ChildProcess::~ChildProcess() {
    kill(-pid_, SIGKILL);
    kill(pid_, SIGKILL);
    watcher_.join();
    writer_.request_stop();
    writer_.join();
    despiteSignals([&] { return waitpid(pid_, nullptr, 0); });
}

void ChildProcess::send(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    outbox_ += line + '\n';
    outboxFilled_.notify_one();
}

void ChildProcess::suspend() const { kill(-pid_, SIGSTOP); }

void ChildProcess::resume() const { kill(-pid_, SIGCONT); }

bool ChildProcess::isSuspended() const {
    siginfo_t info{};
    return waitid(P_PID, pid_, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 && info.si_pid == pid_;
}

void ChildProcess::writeLines(const std::stop_token& stop) {
    for (;;) {
        std::unique_lock lock(mutex_);
        if (!outboxFilled_.wait(lock, stop, [&] { return !outbox_.empty(); })) return;
        const std::string text = std::exchange(outbox_, {});
        lock.unlock();
        for (std::string_view rest = text; !rest.empty();) {
            const auto sent =
                despiteSignals([&] { return ::send(socket_.number(), rest.data(), rest.size(), MSG_NOSIGNAL); });
            if (sent < 0) return;
            rest.remove_prefix(sent);
        }
    }
}

void ChildProcess::readLines(const std::function<void(std::string)>& onLine) const {
    std::string line;
    std::array<char, 4096> buffer{};
    for (;;) {
        const auto count = despiteSignals([&] { return read(socket_.number(), buffer.data(), buffer.size()); });
        if (count <= 0) return;
        for (const char letter : std::string_view(buffer.data(), count))
            if (letter == '\n')
                onLine(std::exchange(line, {}));
            else
                line += letter;
    }
}

// Leaves the process to be reaped by the destructor, so that its id cannot pass to another while we signal it.
ChildProcess::Ending ChildProcess::awaitEnd() const {
    siginfo_t info{};
    despiteSignals([&] { return waitid(P_PID, pid_, &info, WEXITED | WNOWAIT); });
    return info.si_code == CLD_EXITED ? Ending{.exitStatus = info.si_status} : Ending{.signal = info.si_status};
}

}  // namespace limn
