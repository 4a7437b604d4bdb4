# How Millrace's commands start Java. Sourced by the checkout's launcher and by the archive's,
# each of which has set $home.
java=${JAVA_HOME:+$JAVA_HOME/bin/}java

fail() {
  echo "millrace: $*" >&2
  exit 1
}

need() {
  command -v "$1" >/dev/null || fail "cannot find $1. Install $2."
}

# The argument names what to install: a JDK, or any Java.
need_java() {
  local remedy="$1 17 or later, or correct JAVA_HOME" banner
  need "$java" "$remedy"
  banner=$("$java" -version 2>&1) && [[ $banner =~ version\ \"(([0-9]+)[^\"]*) ]] ||
    fail "$java does not run: $banner"$'\n'"Install $remedy."
  ((BASH_REMATCH[2] >= 17)) || fail "$java is version ${BASH_REMATCH[1]}. Install $remedy."
}

# Becomes the JVM. Takes the class path, the main class and the command's arguments.
run_java() {
  local classpath=$1 main=$2 compiler=1
  shift 2
  # Java decodes arguments by the locale, and would garble any that are not ASCII under "C".
  if [[ $(locale charmap 2>/dev/null) == ANSI_X3.4-1968 ]]; then export LC_ALL=C.UTF-8; fi
  # The operator's commands may get their credentials from Google's metadata server. These never do.
  case ${1:-} in
    demo | sandbox | bench | preview | view) export NO_GCE_CHECK=true ;;
  esac
  # Commands start sooner without the optimising compiler, but a benchmark needs it.
  if [[ ${1:-} == bench ]]; then compiler=4; fi
  exec "$java" -XX:TieredStopAtLevel=$compiler -XX:+UseSerialGC -Dmillrace.home="$home" \
    -Dorg.slf4j.simpleLogger.defaultLogLevel=error -cp "$classpath" "$main" "$@"
}
