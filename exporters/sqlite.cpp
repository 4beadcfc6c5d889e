#include <sqlite3.h>

#include <memory>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "exporters/formats.hpp"
#include "exporters/tables/tables.hpp"
#include "exporters/timeline/timeline.hpp"

namespace graphlens::exporters {
namespace {

// The file replaces its target only when it is whole, so it needs no journal.
constexpr const char* kSchema = R"(
PRAGMA page_size = 16384;
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA user_version = 1;
BEGIN;
CREATE TABLE tracks (id INTEGER PRIMARY KEY, process INTEGER, track TEXT);
CREATE TABLE labels (id INTEGER PRIMARY KEY, kind TEXT, name TEXT, operator TEXT, place TEXT, detail TEXT,
                     graph INTEGER, node TEXT);
CREATE TABLE spans (track INTEGER, label INTEGER, launch INTEGER, start_ns INTEGER, duration_ns INTEGER);
CREATE VIEW events AS
  SELECT process, tracks.track, kind, name, operator, place, graph, node, nullif(launch, 0) AS launch, start_ns,
         duration_ns, detail
  FROM spans JOIN tracks ON tracks.id = spans.track JOIN labels ON labels.id = spans.label;
)";

class Database {
public:
    using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

    explicit Database(const std::filesystem::path& path) {
        sqlite3* opened = nullptr;
        // An absolute path is never taken for a "file:" address or for ":memory:".
        const int status =
            sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &opened,
                            SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
        handle_.reset(opened);
        require(status == SQLITE_OK);
    }

    void execute(const std::string& sql) {
        require(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK);
    }

    Statement prepare_insert(std::string_view table, size_t columns, size_t rows = 1) {
        std::string row = "(?";
        for (size_t i = 1; i < columns; ++i) row += ",?";
        std::string sql = fmt::format("INSERT OR FAIL INTO {} VALUES {})", table, row);
        for (size_t i = 1; i < rows; ++i) sql += fmt::format(",{})", row);
        sqlite3_stmt* statement = nullptr;
        require(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr) == SQLITE_OK);
        return {statement, sqlite3_finalize};
    }

    void run(const Statement& statement) {
        require(sqlite3_step(statement.get()) == SQLITE_DONE);
        sqlite3_reset(statement.get());
    }

    void insert(const Statement& statement, const Row& row) {
        int position = 0;
        for (const Cell& cell : row) {
            ++position;
            switch (cell.type) {
                case Cell::Type::null: sqlite3_bind_null(statement.get(), position); break;
                case Cell::Type::integer: sqlite3_bind_int64(statement.get(), position, cell.integer); break;
                case Cell::Type::real: sqlite3_bind_double(statement.get(), position, cell.real); break;
                case Cell::Type::text:
                    sqlite3_bind_text(statement.get(), position, cell.text.c_str(), -1, SQLITE_STATIC);
                    break;
            }
        }
        run(statement);
    }

private:
    void require(bool succeeded) const {
        if (!succeeded) throw MachineError("cannot write the database: {}", sqlite3_errmsg(handle_.get()));
    }

    std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> handle_{nullptr, sqlite3_close_v2};
};

class SqliteEvents : public TimelineSink {
public:
    explicit SqliteEvents(Database& database) : database_(database) {}

    void define(const Track& track) override {
        database_.insert(add_track_, {track.id, track.process.index + 1, track.name});
    }

    void define(const Label& label) override {
        database_.insert(add_label_, {label.id, label.kind_name(), label.name, label.op, label.place,
                                      label.detail, label.graph != 0 ? Cell(label.graph) : Cell(),
                                      label.node.empty() ? Cell() : Cell(label.node)});
    }

    void add(const Event& event) override {
        waiting_.push_back(event);
        if (waiting_.size() == kBatch) insert_waiting(add_batch_);
    }

    void finish() {
        if (!waiting_.empty())
            insert_waiting(database_.prepare_insert("spans", kSpanColumns, waiting_.size()));
    }

private:
    /// One statement for many rows is several times faster than one for each.
    static constexpr size_t kBatch = 128;
    static constexpr size_t kSpanColumns = 5;

    void insert_waiting(const Database::Statement& statement) {
        int position = 0;
        for (const Event& event : waiting_) {
            for (const int64_t value : std::array<int64_t, kSpanColumns>{
                     event.track, event.label, event.launch, event.start, event.duration})
                sqlite3_bind_int64(statement.get(), ++position, value);
        }
        database_.run(statement);
        waiting_.clear();
    }

    Database& database_;
    Database::Statement add_track_ = database_.prepare_insert("tracks", 3);
    Database::Statement add_label_ = database_.prepare_insert("labels", 8);
    Database::Statement add_batch_ = database_.prepare_insert("spans", kSpanColumns, kBatch);
    std::vector<Event> waiting_;
};

}  // namespace

void write_sqlite_file(const Subject& subject, const std::filesystem::path& path) {
    Database database(path);
    database.execute(kSchema);
    const core::Analysis analysis = core::analyze(subject.trace, subject.focus);
    for (const DataTable& table : data_tables()) {
        database.execute(fmt::format("CREATE TABLE {} ({})", table.name, table.full_definition()));
        const Database::Statement insert = database.prepare_insert(table.name, table.columns().size());
        table.rows({subject, analysis}, [&](const Row& row) { database.insert(insert, row); });
    }
    if (subject.trace.origin == core::Trace::Origin::recording) {
        SqliteEvents events(database);
        walk_timeline(subject, events);
        events.finish();
    }
    database.execute("COMMIT");
}

void write_sqlite(const Subject& subject, std::ostream& out) {
    const TemporaryFolder folder;
    write_sqlite_file(subject, folder / "export.sqlite");
    out << open_file(folder / "export.sqlite").rdbuf();
}

}  // namespace graphlens::exporters
