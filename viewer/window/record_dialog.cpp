#include "viewer/window/record_dialog.hpp"

#include <unistd.h>

#include <QComboBox>
#include <QDateTime>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QStyle>
#include <csignal>

#include "core/support/files.hpp"
#include "viewer/widgets/marks.hpp"
#include "viewer/window/dialogs.hpp"

namespace graphlens::viewer {
namespace {

QString with_home(const QString& path) {
    return path == "~" || path.startsWith("~/") ? QDir::homePath() + path.mid(1) : path;
}

}  // namespace

RecordDialog::RecordDialog(QWidget* parent, QSettings* settings,
                           std::function<void(const std::filesystem::path&)> recorded)
    : QDialog(parent),
      settings_(settings),
      recorded_(std::move(recorded)),
      form_(new QFormLayout(this)),
      kind_(new QComboBox),
      log_(new QPlainTextEdit) {
    setObjectName("record");
    setWindowTitle("Record");
    resize(720, 460);
    kind_->addItems({"A command", "An ONNX model"});
    form_->addRow("Record", kind_);
    command_ = add_field("Command", "As in a shell: python serve.py --port 8000");
    model_ = add_field("Model", "model.onnx");
    options_ = add_field("Options", "As for graphlens run: --iterations 100 --precision fp16");
    folder_ = add_field("Folder", QDir::currentPath());
    output_ = add_field("Trace", "A new file in that folder, named after the time");
    connect(model_->addAction(style()->standardIcon(QStyle::SP_DirOpenIcon), QLineEdit::TrailingPosition),
            &QAction::triggered, this, [this] {
                choose_file(this, "Choose a model", {}, "ONNX models (*.onnx)",
                            [this](const auto& path) { model_->setText(QString::fromStdString(path)); });
            });
    const auto show_fields = [this](int kind) {
        for (QLineEdit* field : {command_, model_, options_}) {
            const bool wanted = (field == command_) == (kind == 0);
            field->setVisible(wanted);
            form_->labelForField(field)->setVisible(wanted);
        }
    };
    show_fields(0);
    connect(kind_, &QComboBox::currentIndexChanged, this, show_fields);
    log_->setReadOnly(true);
    log_->setFont(fixed_font());
    log_->setMaximumBlockCount(5000);
    log_->setPlaceholderText("What the program prints appears here.");
    form_->addRow(log_);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    button_ = buttons->addButton("Start", QDialogButtonBox::ActionRole);
    button_->setObjectName("start");
    button_->setDefault(true);
    form_->addRow(buttons);
    command_->setFocus();
    connect(buttons, &QDialogButtonBox::rejected, this, &RecordDialog::reject);
    connect(button_, &QPushButton::clicked, this,
            [this] { process_.state() == QProcess::NotRunning ? start() : stop(); });

    process_.setProgram(QString::fromStdString(install_prefix() / "bin/graphlens"));
    process_.setProcessChannelMode(QProcess::MergedChannels);
    process_.setStandardInputFile(QProcess::nullDevice());
    process_.setChildProcessModifier([] { setpgid(0, 0); });
    connect(&process_, &QProcess::readyRead, this, [this] {
        while (process_.canReadLine()) say(QString::fromUtf8(process_.readLine()).chopped(1));
    });
    connect(&process_, &QProcess::finished, this, [this](int status, QProcess::ExitStatus how) {
        finish(how == QProcess::NormalExit ? status : -1);
    });
    connect(&process_, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
        if (error != QProcess::FailedToStart) return;
        say(process_.program() + " did not start: " + process_.errorString());
        button_->setText("Start");
    });
}

// The recorder gets a moment to finish its trace.
RecordDialog::~RecordDialog() {
    process_.disconnect(this);
    while (process_.state() != QProcess::NotRunning) {
        stop();
        process_.waitForFinished(5000);
    }
}

QLineEdit* RecordDialog::add_field(const QString& name, const QString& placeholder) {
    auto* field = new QLineEdit;
    field->setObjectName(name);
    field->setPlaceholderText(placeholder);
    if (settings_ != nullptr) field->setText(settings_->value("record/" + name).toString());
    form_->addRow(name, field);
    return field;
}

void RecordDialog::say(const QString& text) { log_->appendPlainText(text.left(2000)); }

void RecordDialog::start() {
    log_->clear();
    const bool is_model = kind_->currentIndex() == 1;
    const QString subject = (is_model ? model_ : command_)->text().trimmed();
    const QDir folder(with_home(folder_->text().trimmed()));
    const QString output = with_home(output_->text().trimmed());
    trace_ = folder.absoluteFilePath(
        output.isEmpty() ? QDateTime::currentDateTime().toString("'trace-'yyyyMMdd-HHmmss'.glens'") : output);
    if (subject.isEmpty() || !folder.exists() || QFileInfo::exists(trace_)) {
        say(subject.isEmpty()  ? (is_model ? "Name a model." : "Type a command.")
            : !folder.exists() ? "There is no folder " + folder.path() + "."
                               : trace_ + " exists. Choose another name, or leave it empty.");
        return;
    }
    for (const QLineEdit* field : {command_, model_, options_, folder_}) {
        if (settings_ != nullptr) settings_->setValue("record/" + field->objectName(), field->text());
    }
    process_.setArguments(
        is_model ? QStringList{"run", folder.absoluteFilePath(with_home(subject)), "-o", trace_} +
                       QProcess::splitCommand(options_->text())
                 : QStringList{"record", "-o", QString(trace_).replace('%', "%%"), "--", "/bin/sh", "-c",
                               subject});
    process_.setWorkingDirectory(folder.absolutePath());
    asked_to_stop_ = false;
    button_->setText("Stop");
    process_.start();
}

/// As a terminal would, it signals the whole group. The second time it kills.
void RecordDialog::stop() {
    if (process_.processId() <= 0) return;
    kill(-static_cast<pid_t>(process_.processId()), std::exchange(asked_to_stop_, true) ? SIGKILL : SIGTERM);
    button_->setText("Kill");
}

void RecordDialog::reject() { process_.state() == QProcess::NotRunning ? QDialog::reject() : stop(); }

void RecordDialog::finish(int status) {
    if (process_.bytesAvailable() > 0) say(QString::fromUtf8(process_.readAll()));
    button_->setText("Start");
    const bool written = QFileInfo::exists(trace_);
    if (written) recorded_(trace_.toStdString());
    if (written && (status == 0 || asked_to_stop_)) {
        accept();
    } else {
        say((status < 0 ? "It was killed" : QString("It ended with status %1").arg(status)) +
            (written ? ". Its trace is open." : ", and left no trace."));
    }
}

}  // namespace graphlens::viewer
