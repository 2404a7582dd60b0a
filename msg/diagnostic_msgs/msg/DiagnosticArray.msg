Header header
DiagnosticStatus[] status
