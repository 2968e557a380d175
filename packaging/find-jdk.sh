#!/bin/sh
# Prints the home of a JDK that is at least the given version.
for home in "${JAVA_HOME:-}" /usr/lib/jvm/* /Library/Java/JavaVirtualMachines/*/Contents/Home; do
    version=$("$home/bin/javac" -version 2>/dev/null | sed -n 's/^javac \([0-9]*\).*/\1/p')
    if [ -n "$home" ] && [ "${version:-0}" -ge "$1" ]; then
        echo "$home"
        exit 0
    fi
done
echo "This needs Java $1 or newer; install a JDK, or point JAVA_HOME at one." >&2
exit 1
