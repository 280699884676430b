// What a family of rows stands on.
#pragma once
#include "measure.h"

#include <warpfold.h>

#include <stdexcept>

inline void require(wf_status status) {
    if (status != WF_OK)
        throw std::runtime_error(wf_last_error());
}

class Bench {
  public:
    Bench(wf_context *context_, int64_t items, std::vector<std::string> parts_)
        : context(context_), n(items), parts(std::move(parts_)) {}
    Bench(const Bench &) = delete;
    ~Bench() {
        wf_scope_free(scope);
    }

  protected:
    wf_context *context;
    int64_t n;
    std::vector<std::string> parts;
    wf_scope *scope = wf_scope_new();

    bool wanted(const std::string &algorithm, const std::string &type) const {
        const std::string name = algorithm + "," + type;
        for (const std::string &part : parts)
            if (name.find(part) != std::string::npos)
                return true;
        return parts.empty();
    }

    template <class T> const wf_iter *array(const std::vector<T> &items, const wf_type *type) {
        return wf_array(scope, items.data(), type, items.size());
    }

    void check_and_measure(Row row, const void *args, const std::function<bool()> &right) {
        row.warpfold = [&] { require(wf_run(context, args)); };
        row.warpfold();
        if (!right())
            throw std::runtime_error(row.algorithm + "," + row.type + ": wrong result");
        measure(row, wf_context_description(context));
    }
};

void run_ordering(wf_context *context, int64_t items, const std::vector<std::string> &parts);
void run_selecting(wf_context *context, int64_t items, const std::vector<std::string> &parts);
