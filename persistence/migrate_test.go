package persistence

import (
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestAMigrationThatIsCutShortLeavesTheOldFormatWhole(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		testdb.FillFormat1(t, db)
		old := mustOpen(t, db, WithoutUpgrade())
		// The version is recorded after all the work, so refusing that stops a migration at its very end.
		refuse, allow := "CREATE UNIQUE INDEX stop ON "+versionTable+" ((version_id > 0))", "DROP INDEX stop"
		if err := old.writer.Exec(refuse).Error; err != nil {
			t.Fatal(err)
		}
		if _, err := Open(t.Context(), db); err == nil || !strings.Contains(err.Error(), "bring it to format") {
			t.Fatalf("error = %v", err)
		}
		const commitOfFormat1 = "UPDATE head SET run = run"
		format, err := old.storedFormat(testdb.Admin(t))
		if err != nil || format != 1 || old.writer.Exec(commitOfFormat1).Error != nil {
			t.Fatalf("after the failure the format is %d, error %v", format, err)
		}

		if err := old.writer.Exec(allow).Error; err != nil {
			t.Fatal(err)
		}
		mustOpen(t, db)
		if old.writer.Exec(commitOfFormat1).Error == nil {
			t.Error("a process of the old release can still commit after the upgrade")
		}
	})
}
