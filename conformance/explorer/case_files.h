// A failing case on disk, with its capture and its log.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace ibconform::explorer {

// A case, its capture and a short log.
inline constexpr size_t kRoomForACase = 64'000;

// The contents of a case's files, by their extensions.
using CaseFiles = std::map<std::string, std::string>;

// The capture and the log in a worker's folder.
CaseFiles EvidenceIn(const std::filesystem::path& folder);
// Writes STEM.json and the rest, or STEM-2.json and so on: it never replaces an earlier file.
// Returns the name of the first.
std::filesystem::path SaveCase(const std::filesystem::path& folder, const std::string& stem,
                               const CaseFiles& files);

}  // namespace ibconform::explorer
