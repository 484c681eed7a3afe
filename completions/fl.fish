# Completion of fl for fish. The candidates come from fl itself.

function _fl_complete
    set -l word (commandline -ct | string unescape)
    command fl _complete -- (commandline -opc)[2..] "$word" 2>/dev/null
end
complete -c fl -e
complete -c fl -f -k -a '(_fl_complete)'
complete -c fl -n 'contains -- (commandline -opc)[-1] -C --file' -F
