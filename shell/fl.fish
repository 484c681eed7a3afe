# fl for fish. In ~/.config/fish/config.fish: fl init fish | source

function fl
    if test "$argv[1]" = cd; and not contains -- "$argv[2]" -h --help
        set -l dir (command fl path $argv[2..])
        and cd $dir
    else
        command fl $argv
    end
end

# The prompt is wrapped at its first use, so that one defined later in the config is too.
function _fl_wrap_prompt --on-event fish_prompt
    functions -q fish_prompt; and not functions fish_prompt | string match -q '*_fl_segment*'; or return
    functions -e _fl_own_prompt
    functions -c fish_prompt _fl_own_prompt
    function fish_prompt
        # Your own runs first, while $status and $pipestatus are still those of your command.
        set -l lines (_fl_own_prompt)
        set -l _fl_segment
        test "$FL_SEGMENT" = off; or set _fl_segment (command fl prompt --shell fish 2>/dev/null)
        printf %s $_fl_segment' '
        string join \n -- $lines
    end
end

function _fl_pick
    set -l names (command fl _pick </dev/tty)
    if set -q names[1]
        string length -q -- (commandline); or commandline -i 'fl focus '
        commandline -i -- (string join ' ' -- (string escape -- $names))' '
    end
    commandline -f repaint
end
if status is-interactive
    bind \eg _fl_pick
    bind -M insert \eg _fl_pick
end
