#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "profile/evidence/evidence.hpp"
#include "profile/symbols/address_space.hpp"

namespace bytelane::profile {

struct DataPlace {
  ObjectId object = 0;
  std::uint64_t offset = 0;  // from the start of the block, the global or the mapping
};

// Gives each data object one id. Once the table is full, further objects are lumped into one
// unnamed object for each kind of storage.
class ObjectTable {
 public:
  // The global, stack or mapping that holds the address; none where nothing is mapped.
  // `stack_pointer` is the accessing thread's, or 0 if it is not known.
  [[nodiscard]] std::optional<DataPlace> place_of(const AddressSpace& space, std::uint64_t address,
                                                  std::uint64_t stack_pointer);
  // The blocks or mappings that were made from this stack.
  [[nodiscard]] ObjectId allocated_by(Storage storage, const CallStack& stack);
  [[nodiscard]] ObjectId mappings_called(const std::string& name);

  [[nodiscard]] DataObject& at(ObjectId id) { return objects_.at(id); }
  [[nodiscard]] const std::vector<DataObject>& objects() const { return objects_; }

 private:
  // The storage; the name; the allocating stack or a global's first byte; and the end address,
  // which tells anonymous mappings apart.
  using Key = std::tuple<Storage, std::string, CallStack, std::uint64_t>;

  ObjectId intern(Key key, DataObject object);

  std::map<Key, ObjectId> ids_;
  std::vector<DataObject> objects_;
};

}  // namespace bytelane::profile
