#compdef klens
local -a typed=("${(@Q)words[2,CURRENT]}")
local -a found=(${(f)"$($words[1] __complete "${(@)typed/#/+}" 2>/dev/null)"})
(( $#found )) || { _files; return }
compadd -S '' -- ${(M)found:#*[=/]}
compadd -- ${found:#*[=/]}
