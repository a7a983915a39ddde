package java

import (
	"strings"
	"testing"

	"salve/internal/inventory/lockfile/lockfiletest"
)

func TestPom(t *testing.T) { lockfiletest.Run(t, Formats, pomCases) }
func FuzzPom(f *testing.F) { lockfiletest.Fuzz(f, Formats, pomCases) }

var pomCases = []lockfiletest.Case{{
	Name: "one pom", File: "pom.xml",
	Files: lockfiletest.Files{
		"pom.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"><name>Caf&eacute;</name>
<properties><major>2</major><v>${major}.1</v><loop>${loop}${loop}</loop></properties><dependencies>
<dependency><groupId>g</groupId><artifactId>a</artifactId><version> ${v} </version></dependency>
<dependency><groupId>g</groupId><artifactId>b</artifactId><version>[1.5]</version><scope>provided</scope></dependency>
<dependency><groupId>g</groupId><artifactId>c</artifactId><version>[1,2)</version></dependency>
<dependency><groupId>g</groupId><artifactId>d</artifactId></dependency>
<dependency><groupId>g</groupId><artifactId>e</artifactId><version>${loop}</version></dependency>
<dependency><groupId>g</groupId><artifactId>f</artifactId><version>3</version><scope>test</scope></dependency>
</dependencies><profiles><profile><id>old</id><properties><major>1</major></properties><dependencies>
<dependency><groupId>g</groupId><artifactId>h</artifactId><version>5</version></dependency>
</dependencies></profile></profiles></project>
`,
	},
	Want: `
		4 g:a 1.1
		4 g:a 2.1
		5 g:b 1.5
		9 g:f 3 dev
		11 g:h 5
		? 0: a pom lists neither indirect dependencies...
		? 6 g:c: its version is a range...
		? 7 g:d: its version comes from a parent or BOM outside the project...
		? 8 g:e: it needs a property...`,
}, {
	Name: "parents, modules and a BOM", File: "app/pom.xml",
	Files: lockfiletest.Files{
		"app/pom.xml": `<project><parent><groupId>me</groupId><artifactId>top</artifactId><version>1</version></parent>
<artifactId>app</artifactId><properties><log>2.0</log></properties><dependencies>
<dependency><groupId>g</groupId><artifactId>check</artifactId></dependency>
<dependency><groupId>g</groupId><artifactId>json</artifactId></dependency>
<dependency><groupId>me</groupId><artifactId>top</artifactId><version>${project.version}</version></dependency>
<dependency><groupId>me</groupId><artifactId>app</artifactId><version>0.9</version></dependency>
</dependencies></project>`,
		"pom.xml": `<project><groupId>me</groupId><artifactId>top</artifactId><version>1</version>
<modules><module>app</module><module>bom</module></modules>
<properties><log>1.0</log></properties><dependencies>
<dependency><groupId>g</groupId><artifactId>log</artifactId><version>${log}</version></dependency>
</dependencies><dependencyManagement><dependencies>
<dependency><groupId>g</groupId><artifactId>check</artifactId><version>4.12</version><scope>test</scope></dependency>
<dependency><groupId>me</groupId><artifactId>bom</artifactId><version>${project.version}</version><scope>import</scope></dependency>
</dependencies></dependencyManagement></project>`,
		"bom/pom.xml": "<project><groupId>me</groupId><artifactId>bom</artifactId><version>1</version>\n<dependencyManagement><dependencies>\n<dependency><groupId>g</groupId><artifactId>json</artifactId><version>7</version></dependency>\n</dependencies></dependencyManagement></project>",
	},
	Want: `
		3 g:check 4.12 dev
		4 g:json 7
		6 me:app 0.9
		pom.xml:4 g:log 2.0
		? 0: a pom lists neither...`,
}, {
	Name: "the pom above is not the parent", File: "app/pom.xml",
	Files: lockfiletest.Files{
		"app/pom.xml": "<project><parent><groupId>me</groupId><artifactId>top</artifactId><version>1</version></parent><dependencies>\n<dependency><groupId>g</groupId><artifactId>a</artifactId><version>${v}</version></dependency>\n</dependencies></project>",
		"pom.xml":     "<project><artifactId>other</artifactId><properties><v>1</v></properties></project>",
	},
	Want: `
		? 0: a pom lists neither...
		? 2 g:a: it needs a property...`,
}, {
	Name: "its own parent", File: "pom.xml",
	Files: lockfiletest.Files{
		"pom.xml": "<project><parent><groupId>me</groupId><artifactId>top</artifactId><version>1</version></parent><artifactId>top</artifactId></project>",
	},
	Want: `? 0: a pom lists neither...`,
}, {
	Name: "cut short", File: "pom.xml",
	Files: lockfiletest.Files{
		"pom.xml": "<project>\n<dependencies>\n",
	},
	Want: `error line 2: the file looks cut short...`,
}, {
	Name: "too deep", File: "pom.xml",
	Files: lockfiletest.Files{
		"pom.xml": strings.Repeat("<project>", 300),
	},
	Want: `error line 1: nested more than 200 levels...`,
}}
