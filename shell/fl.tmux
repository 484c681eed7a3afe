# fl for the tmux status line. Add this to ~/.tmux.conf.
set -g status-interval 2
set -g status-right-length 80
set -ga status-right ' #(fl prompt --shell tmux)'
