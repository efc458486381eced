#include "backends/cpu/cpu_device.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <sleef.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <stdexcept>

#include "backends/cpu/cpu_target.hpp"
#include "codegen/record.hpp"

namespace easier::backends {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kPage = 4096;
constexpr std::size_t kHugePage = 2 << 20;

/// Rows that one component after another of a looped shape works through, while the rows' other
/// data stays in the cache.
constexpr std::int64_t kRowsPerBlock = 4096;

void check(LLVMErrorRef error) {
  if (error == nullptr) return;
  const std::unique_ptr<char, void (*)(char*)> message{LLVMGetErrorMessage(error),
                                                       LLVMDisposeErrorMessage};
  throw std::runtime_error(fmt::format("cannot load a compiled kernel: {}", message.get()));
}

class CpuDevice final : public Device {
 public:
  CpuDevice() {
    LLVMOrcLLJITRef jit = nullptr;
    check(LLVMOrcCreateLLJIT(&jit, nullptr));
    jit_.reset(jit);
    // Python loads this library privately, so SLEEF need not be among the process's symbols.
    Dl_info sleef{};
    dladdr(reinterpret_cast<void*>(&Sleef_exp_u10), &sleef);
    LLVMOrcDefinitionGeneratorRef functions = nullptr;
    check(LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(&functions, sleef.dli_fname, '\0',
                                                            nullptr, nullptr));
    LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit), functions);
  }

  std::string backend() const override { return "cpu"; }
  std::string description() const override {
    return fmt::format("{}, {} lanes", processor_.name, target_->geometry().vector_lanes);
  }
  const codegen::Target& target() const override { return *target_; }
  std::int64_t resident_threads(Function /*kernel*/) override { return 1; }
  bool mpi_takes_device_memory() const override { return true; }

  Memory allocate(std::size_t bytes) override {
    if (bytes >= kHugePage) return allocate_pages(bytes);
    constexpr std::align_val_t alignment{kCacheLine};
    Memory memory{static_cast<std::byte*>(operator new(bytes, alignment)),
                  [](std::byte* start) { operator delete(start, alignment); }};
    zero(memory.get(), bytes);
    return memory;
  }
  Memory allocate_pinned(std::size_t bytes) override { return allocate(bytes); }

  void upload(std::byte* device, const void* host, std::size_t bytes) override {
    copy(device, static_cast<const std::byte*>(host), bytes);
  }
  void download(void* host, const std::byte* device, std::size_t bytes) override {
    copy(static_cast<std::byte*>(host), device, bytes);
  }
  void queue_upload(std::byte* device, const std::byte* pinned, std::size_t bytes) override {
    copy(device, pinned, bytes);
  }
  void queue_download(std::byte* pinned, const std::byte* device, std::size_t bytes) override {
    copy(pinned, device, bytes);
  }
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    std::copy_n(from, bytes, to);
  }
  void zero(std::byte* device, std::size_t bytes) override { std::memset(device, 0, bytes); }

  void launch(Function kernel, std::span<const Word> words, const Extent& extent) override {
    const auto run = reinterpret_cast<void (*)(const Word*, Word, Word, Word)>(kernel);
    const std::int64_t block = extent.components > 1 ? kRowsPerBlock : codegen::kMostTermsPerLane;
    for (std::int64_t row = extent.begin; row < extent.end; row += block) {
      for (std::int64_t component = 0; component < extent.components; ++component) {
        run(words.data(), row, std::min(row + block, extent.end), component);
      }
    }
  }

  std::vector<Function> load(const std::string& binary,
                             std::span<const std::string> names) override {
    check(LLVMOrcLLJITAddObjectFile(
        jit_.get(), LLVMOrcLLJITGetMainJITDylib(jit_.get()),
        LLVMCreateMemoryBufferWithMemoryRangeCopy(binary.data(), binary.size(), "kernels")));
    std::vector<Function> kernels;
    for (const std::string& name : names) {
      LLVMOrcExecutorAddress address = 0;
      check(LLVMOrcLLJITLookup(jit_.get(), &address, name.c_str()));
      kernels.push_back(reinterpret_cast<Function>(address));
    }
    return kernels;
  }

  void replay(std::span<const Word> /*key*/, const std::function<void()>& work) override { work(); }
  void mark() override {}
  void wait_for_mark() override {}
  void wait() override {}

 private:
  /// Huge pages spare a kernel's many streams their TLB misses. Each allocation starts at another
  /// offset in its page, or the same row of every buffer would compete for one set of the cache.
  Memory allocate_pages(std::size_t bytes) {
    const std::size_t offset = (++large_allocations_ % 61) * (kPage + 5 * kCacheLine);
    const std::size_t length = bytes + offset;
    void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
      throw std::runtime_error(fmt::format("out of memory: {} more bytes were needed", bytes));
    }
    madvise(pages, length, MADV_HUGEPAGE);
    return {static_cast<std::byte*>(pages) + offset, [=](std::byte*) { munmap(pages, length); }};
  }

  Processor processor_ = host_processor();
  std::unique_ptr<codegen::Target> target_ = make_cpu_target(processor_);
  std::unique_ptr<LLVMOrcOpaqueLLJIT, void (*)(LLVMOrcLLJITRef)> jit_{
      nullptr, [](LLVMOrcLLJITRef jit) { LLVMConsumeError(LLVMOrcDisposeLLJIT(jit)); }};
  std::size_t large_allocations_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace easier::backends
