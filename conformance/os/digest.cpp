#include "conformance/os/digest.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <array>
#include <memory>
#include <vector>

#include "conformance/os/descriptor.h"

namespace ibconform::os {

std::string DigestOf(const std::filesystem::path& file) {
  // Or each of thousands of workers would take the library apart as it exits.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  const Descriptor input(OrThrow(open(file.c_str(), O_RDONLY | O_CLOEXEC), file.c_str()));
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (!EVP_DigestInit(hash.get(), EVP_sha256())) throw std::runtime_error("there is no SHA-256");
  std::vector<char> block(1 << 16);
  while (const ssize_t size = OrThrow(read(input.get(), block.data(), block.size()), file.c_str()))
    EVP_DigestUpdate(hash.get(), block.data(), size);
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal(hash.get(), digest.data(), nullptr);
  return fmt::format("sha256:{:02x}", fmt::join(digest, ""));
}

}  // namespace ibconform::os
