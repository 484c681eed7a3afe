#compdef fl
# Completion of fl for zsh. The candidates come from fl itself.

_fl() {
	local line
	local -a candidates
	for line in ${(f)"$(command fl _complete -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"}; do
		candidates+=("${${line//:/\\:}/$'\t'/:}")
	done
	_describe -V fl candidates || _files
}

if [[ ${funcstack[1]-} == _fl ]]; then
	_fl "$@"
elif (($+functions[compdef])); then
	compdef _fl fl
fi
