<#-- An archive's doc/THIRD-PARTY.txt, from the poms of its jars. -->
Third-party software in this archive

The jars below are in lib/, as their makers published them. Each keeps the licence and NOTICE
files that it came with, mostly under META-INF/. Those also cover code that a jar has taken in
from other projects. The Apache License 2.0 is in the file LICENSE beside this one.
<#list dependencyMap as entry>
<#assign library = entry.getKey()>

${library.artifactId}-${library.version}.jar
  Artifact: ${library.groupId}:${library.artifactId}
<#if library.url??>
  Project: ${library.url}
</#if>
<#list library.licenses as licence>
  Licence: ${licence.name}<#if licence.url??> <${licence.url}></#if>
</#list>
</#list>
