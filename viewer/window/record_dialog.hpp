#pragma once

#include <QDialog>
#include <QProcess>
#include <QSettings>
#include <filesystem>
#include <functional>

class QComboBox;
class QFormLayout;
class QLineEdit;
class QPlainTextEdit;

namespace graphlens::viewer {

/// Runs `graphlens record` or `graphlens run`, shows what it prints, and hands on the trace.
class RecordDialog : public QDialog {
public:
    RecordDialog(QWidget* parent, QSettings* settings,
                 std::function<void(const std::filesystem::path&)> recorded);
    RecordDialog(const RecordDialog&) = delete;
    RecordDialog& operator=(const RecordDialog&) = delete;
    ~RecordDialog() override;

    /// While the program runs, this asks it to stop instead.
    void reject() override;

private:
    QLineEdit* add_field(const QString& name, const QString& placeholder);
    void start();
    void stop();
    void finish(int status);
    void say(const QString& text);

    QSettings* settings_;
    std::function<void(const std::filesystem::path&)> recorded_;
    QFormLayout* form_;
    QComboBox* kind_;
    QLineEdit* command_;
    QLineEdit* model_;
    QLineEdit* options_;
    QLineEdit* folder_;
    QLineEdit* output_;
    QPlainTextEdit* log_;
    QPushButton* button_;
    QProcess process_;
    QString trace_;
    bool asked_to_stop_ = false;
};

}  // namespace graphlens::viewer
