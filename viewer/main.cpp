#include <QApplication>
#include <QEventLoop>
#include <QIcon>
#include <cstdlib>
#include <iostream>
#include <map>

#include "cli/exit_status.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "viewer/widgets/theme.hpp"
#include "viewer/window/exporting.hpp"
#include "viewer/window/main_window.hpp"

namespace graphlens::viewer {
namespace {

/// `graphlens view` has checked them, and passes each as NAME=VALUE.
using Options = std::map<std::string, std::string, std::less<>>;

Options parse(std::span<char*> words) {
    Options options;
    for (const std::string_view word : words) {
        const size_t split = word.find('=');
        if (split == std::string_view::npos) throw InputError("start the viewer with 'graphlens view'");
        options.emplace(word.substr(0, split), word.substr(split + 1));
    }
    return options;
}

/// Qt aborts, with a page of advice on plugins, when it finds no display.
void report_no_display(QtMsgType type, const QMessageLogContext&, const QString& message) {
    static QString cause;
    if (cause.isEmpty() && type == QtWarningMsg) cause = " (" + message.simplified() + ")";
    if (type != QtFatalMsg) return;
    std::cerr << "graphlens: there is no display to open a window on" << printable(cause.toStdString())
              << ". Use --screenshot OUT.png, or copy the file to a desktop\n";
    std::_Exit(cli::kMachineCannot);
}

void wait_until_idle(Session& session) {
    while (session.activity()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    QApplication::processEvents();
}

void go_to_start(MainWindow& window, const Options& options) {
    if (options.contains("baseline")) window.compare_with(options.at("baseline"));
    if (options.contains("finding")) {
        const size_t number = std::strtoul(options.at("finding").c_str(), nullptr, 10);
        const size_t count = window.session().document().findings.size();
        if (number - 1 < count) {
            window.session().follow(FindingAt{number - 1});
        } else {
            Q_EMIT window.session().failed(QString::fromStdString(fmt::format(
                "there is no finding {}: the source has {}", number, count_of(count, "finding"))));
        }
    }
    if (options.contains("show")) window.show_view(QString::fromStdString(options.at("show")));
}

int run(int count, char** arguments) {
    const Options options = parse(std::span(arguments, count).subspan(1));
    const bool headless = options.contains("screenshot");
    if (headless) qputenv("QT_QPA_PLATFORM", "offscreen");
    int program_only = 1;
    qInstallMessageHandler(report_no_display);
    const QApplication application(program_only, arguments);
    if (!headless) qInstallMessageHandler(nullptr);
    QApplication::setWindowIcon(QIcon(":/graphlens.png"));
    QApplication::setDesktopFileName("graphlens");
    const bool dark_desktop = QApplication::palette().window().color().lightness() < 128;

    QSettings settings("graphlens", "viewer");
    set_theme(options.contains("theme") ? options.at("theme") == "dark"
                                        : !headless && settings.value("dark", dark_desktop).toBool());
    MainWindow window(headless ? nullptr : &settings);
    std::optional<std::string> failure;
    QObject::connect(&window.session(), &Session::failed,
                     [&](const QString& message) { failure = message.toStdString(); });
    window.show();
    if (options.contains("source")) {
        window.session().open(options.at("source"));
        // Once the views have taken in the document.
        QObject::connect(
            &window.session(), &Session::opened, &window, [&] { go_to_start(window, options); },
            static_cast<Qt::ConnectionType>(Qt::QueuedConnection | Qt::SingleShotConnection));
    }
    if (!headless) return QApplication::exec();
    wait_until_idle(window.session());
    wait_until_idle(window.session());
    if (failure) throw InputError("{}", *failure);
    save_picture(&window, options.at("screenshot"));
    return 0;
}

}  // namespace
}  // namespace graphlens::viewer

int main(int count, char** arguments) {
    namespace viewer = graphlens::viewer;
    try {
        return viewer::run(count, arguments);
    } catch (const std::exception& error) {
        std::cerr << "graphlens: " << error.what() << '\n';
        return dynamic_cast<const graphlens::InputError*>(&error) != nullptr ? graphlens::cli::kBadInput
                                                                             : graphlens::cli::kMachineCannot;
    }
}
