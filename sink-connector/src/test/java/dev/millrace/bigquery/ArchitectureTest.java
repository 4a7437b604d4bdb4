package dev.millrace.bigquery;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String ROOT = "dev.millrace.bigquery";
  private static final JavaClasses SINK =
      ArchConfiguration.withThreadLocalScope(
          configuration -> {
            // The rules need only the names of libraries' classes, and reading them takes seconds.
            configuration.setResolveMissingDependenciesFromClassPath(false);
            return new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages(ROOT);
          });

  @Test
  void packagesHaveNoCycles() {
    slices().matching(ROOT + ".(**)").should().beFreeOfCycles().check(SINK);
  }

  @Test
  void nothingImportsTheRoot() {
    noClasses()
        .that()
        .resideOutsideOfPackage(ROOT)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(ROOT)
        .check(SINK);
  }

  @Test
  void thePartsOfMappingServeItAlone() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..mapping..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage(ROOT + ".mapping.*")
        .check(SINK);
  }

  @Test
  void thePureStagesMakeNoCalls() {
    noClasses()
        .that()
        .resideInAnyPackage("..commit", "..mapping..", "..schema", "..config")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("..write", "..pipeline", "com.google.cloud..", "com.google.api..")
        .check(SINK);
  }
}
