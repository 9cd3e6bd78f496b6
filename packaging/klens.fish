function __klens_complete
    set -l words (commandline -opc) "$(commandline -ct)"
    $words[1] __complete +$words[2..] 2>/dev/null | string match -r '.+'
    or __fish_complete_path "$words[-1]"
end
complete -c klens -f -a '(__klens_complete)'
