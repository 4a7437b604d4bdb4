package dev.millrace.emulators;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String ROOT = "dev.millrace.emulators";
  private static final JavaClasses EMULATORS =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(ROOT);

  @Test
  void packagesHaveNoCycles() {
    slices().matching(ROOT + ".(**)").should().beFreeOfCycles().check(EMULATORS);
  }

  /** Code shared with the plugins could hide a mistake from their tests. */
  @Test
  void usesNoProductCode() {
    noClasses()
        .should()
        .dependOnClassesThat(
            resideInAPackage("dev.millrace..").and(resideOutsideOfPackage(ROOT + "..")))
        .check(EMULATORS);
  }
}
