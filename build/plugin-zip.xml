<?xml version="1.0" encoding="UTF-8"?>
<!-- A plugin archive in Confluent Hub's layout. Kafka and SLF4J are `provided`, so they stay out. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>plugin</id>
  <formats>
    <format>zip</format>
  </formats>
  <componentDescriptors>
    <componentDescriptor>archive-docs.xml</componentDescriptor>
  </componentDescriptors>
  <files>
    <file>
      <source>src/main/plugin/manifest.json</source>
      <filtered>true</filtered>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <directory>${project.basedir}/../monitoring</directory>
      <outputDirectory>monitoring</outputDirectory>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}/../config-examples</directory>
      <outputDirectory>etc</outputDirectory>
      <includes>
        <include>%regex[${plugin.examples}]</include>
      </includes>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <scope>runtime</scope>
      <!-- Google's clients depend on it, and the assembly follows that despite `provided`. -->
      <excludes>
        <exclude>org.slf4j:*</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
