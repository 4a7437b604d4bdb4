/** What tests steer and watch: faults in an emulator's calls, the clock, and connections made. */
@NullMarked
package dev.millrace.emulators.faults;

import org.jspecify.annotations.NullMarked;
