package java_test

import (
	"archive/zip"
	"bytes"
	"path/filepath"
	"slices"
	"testing"

	"salve/internal/lang"
	"salve/internal/lists"
	"salve/internal/reach"
)

// zipped returns an archive of names, each followed by its content.
func zipped(t *testing.T, members ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for member := range slices.Chunk(members, 2) {
		w, err := archive.Create(member[0])
		must(t, err)
		_, err = w.Write([]byte(member[1]))
		must(t, err)
	}
	must(t, archive.Close())
	return out.String()
}

func TestAFatJarListsWhatItHolds(t *testing.T) {
	dir := t.TempDir()
	shaded := []string{"META-INF/maven/org.jctools/jctools-core/pom.properties", "groupId=org.jctools\r\nartifactId=jctools-core\r\nversion=3.1.0\r\n"}
	write(t, filepath.Join(dir, "dist", "shop.jar"), []byte(zipped(t,
		"BOOT-INF/lib/spring-beans-5.3.17.jar", zipped(t, "org/springframework/beans/A.class", ""),
		"BOOT-INF/lib/spring-web-4.3.1.RELEASE.jar", zipped(t, "org/springframework/web/A.class", ""),
		"BOOT-INF/lib/hibernate-core-5.6.10.Final.jar", zipped(t, "org/hibernate/A.class", ""),
		"BOOT-INF/lib/hibernate-core-6.1.0.Final.jar", zipped(t, "org/hibernate/A.class", ""),
		"BOOT-INF/lib/micrometer-core-1.9.3.jar", zipped(t, append(shaded, "io/micrometer/A.class", "")...),
		"BOOT-INF/lib/h2-1.0.jar", zipped(t, "com/example/NotTheDatabase.class", ""),
	)))
	got := lists.Map(openProject(t, dir, lang.Config{CacheDir: t.TempDir(), Offline: true}).packages, reach.Label)
	want := []string{"io.micrometer:micrometer-core@1.9.3", "org.hibernate.orm:hibernate-core@6.1.0.Final", "org.hibernate:hibernate-core@5.6.10.Final",
		"org.jctools:jctools-core@3.1.0", "org.springframework:spring-beans@5.3.17", "org.springframework:spring-web@4.3.1.RELEASE"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
