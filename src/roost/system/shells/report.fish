# Reports once fish has read the user's configuration. In fish an alias is a function.

$_ROOST_PYTHON -I -S $_ROOST_REPORT $_ROOST_FOLDER/environment
for name in (string split --no-empty ' ' -- $_ROOST_WORDS)
    functions --query -- $name; or continue
    functions --no-details -- $name | string match --quiet '*roost *'; or echo $name
end >$_ROOST_FOLDER/defined

test -s $_ROOST_FOLDER/defined; and begin
    # A variable that the launch's environment has keeps that value.
    for name in (set --global --names) (set --universal --names)
        string match --quiet --regex '^(_|fish_|history$|argv$|name$)' -- $name; and continue
        echo "set --query $name; or set --global $name" (string escape -- $$name)
    end
    echo set --global fish_function_path (string escape -- $fish_function_path)
    # A function that has a file on that path is loaded from there when it is called.
    for name in (functions --all --names)
        count (for file in $fish_function_path/$name.fish; test -e $file; and echo; end) >/dev/null; and continue
        string match --quiet --regex '^_*fish_' -- $name; or functions -- $name
    end
    for name in (cat $_ROOST_FOLDER/defined)
        functions -- $name
    end
end >$_ROOST_FOLDER/definitions
