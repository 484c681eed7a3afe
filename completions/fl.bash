# shellcheck shell=bash
# Completion of fl for bash. The candidates come from fl itself.

_fl() {
	local line=${COMP_LINE:0:COMP_POINT} words candidate
	# bash parts words at : and =, which REPO:NAME and --flag=value hold, so the line is parted again.
	# shellcheck disable=SC2162 # backslashes are meant to quote
	read -a words <<<"$line"
	[[ $line != *[!\\]' ' ]] || words+=('')
	local word=${words[${#words[@]} - 1]}
	local kept=${word%"${word##*[:=]}"}
	COMPREPLY=()
	while IFS=$'\t' read -r candidate _; do
		COMPREPLY+=("$(printf %q "${candidate#"$kept"}")")
	done < <(command fl _complete -- "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _fl fl
