#include "engine/io/readers/ReaderFolders.h"

#include <algorithm>
#include <format>
#include <random>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/core/platform/FileSystem.h"
#include "engine/core/volume/NameKey.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/file/Folders.h"
#include "engine/io/file/JsonFile.h"
#include "engine/io/store/StoreFolder.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* nameFile = "reader.json";
constexpr const char* unknownFirstReader = "first reader";

/// Returns the name of whoever has the folder. A folder cannot be renamed onto one that holds a file, so only one of
/// two who try at once gets it, even on a share.
std::string claim(const fs::path& folder, const std::string& name) {
    if (!fs::exists(folder / nameFile)) {
        const fs::path offer = folder.parent_path() / std::format(".offer-{:08x}", std::random_device()());
        writeAtomically(offer / nameFile, dumpJson({{"name", name}}));
        std::error_code taken;
        fs::rename(offer, folder, taken);
        fs::remove_all(offer);
    }
    return textOf(member(readJsonFile(folder / nameFile), "name"));
}

}  // namespace

void requireReaderName(const std::string& name) {
    const bool hasControls =
        std::ranges::any_of(name, [](unsigned char letter) { return letter < ' ' || letter == 127; });
    if (!name.empty() && (nameKey(name).empty() || name.size() > 64 || hasControls))
        throw Error("A reader's name is one line of text, of at most 64 bytes.");
}

std::string firstOfSeveralReaders(const fs::path& shared) {
    const fs::path all = shared / "readers";
    if (std::error_code none; !fs::exists(all / "first" / nameFile, none) || foldersIn(all).size() < 2) return {};
    return textOf(member(readJsonFile(all / "first" / nameFile), "name"));
}

ReaderFolder enrolReader(const fs::path& study, const Reader& reader) {
    requireReaderName(reader.name);
    // A private copy of the store would hide this reader's labels from the others for good.
    if (const fs::path store = study / ".limn" / storeFileName; !reader.name.empty() && fs::exists(store))
        for (const fs::path& path : {study, store.parent_path(), store})
            if (const std::error_code cause = whyNotWritable(path))
                throw Error(
                    path, "cannot be written (" + cause.message() + "), so you cannot be one of the study's readers.");
    const fs::path shared = makeStoreFolder(study), all = shared / "readers";
    const std::string name = trimmed(reader.name);
    const auto folderOf = [&](const std::string& whose) { return all / fingerprintOfText(nameKey(whose)); };
    // The work in a store that has no name is somebody else's.
    const bool isOwn = name.empty() ? !reader.account.empty() && !fs::exists(folderOf(reader.account))
                                    : !fs::exists(shared / storeFileName);
    const std::string offered = !isOwn ? unknownFirstReader : (name.empty() ? reader.account : name);
    try {
        const std::string first = claim(all / "first", offered);
        if (name.empty() || sameName(name, first)) return {first, first, reader.account, shared, shared};
        return {claim(folderOf(name), name), first, reader.account, shared, folderOf(name)};
    } catch (const Error&) {
        if (!name.empty()) throw;
        return {offered, offered, reader.account, shared, shared};  // A study on a full disk can still be looked at.
    }
}

}  // namespace limn::io
