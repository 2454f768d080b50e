package estonia

import (
	"math"
	"slices"
	"time"

	"github.com/xrcat/xrcat/internal/model/snapshots"
)

// A snapshotFile is a snapshot that has been given its time.
type snapshotFile struct {
	folder *folder
	name   string
	time   time.Time
	// repeat is the later of two times that the name can stand for. It is zero once the time is certain.
	repeat time.Time
	// dated is true if the file still has the time at which the collector wrote it, and so may the descriptions.
	dated bool
}

func (f snapshotFile) path() string { return f.folder.label + f.name }

// sameMoment is how far a file's time may be from the one in its name.
const sameMoment = time.Minute

// inOrder lists the snapshots of all folders, oldest first.
func (s *Source) inOrder(zone *time.Location, report *Report) []snapshotFile {
	var all []snapshotFile
	for _, f := range s.folders {
		files := f.snapshotFiles(zone, report)
		f.settleRepeatedHours(files, report)
		for _, file := range files {
			if file.time.After(f.latest) {
				f.latest = file.time
			}
		}
		all = append(all, files...)
	}
	slices.SortStableFunc(all, func(a, b snapshotFile) int { return a.time.Compare(b.time) })
	return all
}

// snapshotFiles dates the folder's snapshots, in the order of their names. history.json only tells which are missing.
func (f *folder) snapshotFiles(zone *time.Location, report *Report) []snapshotFile {
	var files []snapshotFile
	for _, name := range f.names {
		file := f.date(name, snapshots.Moments(name, zone))
		if snapshots.ReportOf(file.time, zone).Path != name {
			report.note(wrongZone, "", "%s has a time that this zone skipped", file.path())
		}
		files = append(files, file)
	}
	var history []snapshots.Report
	f.decode("history.json", &history)
	for _, listed := range history {
		if _, found := slices.BinarySearch(f.names, listed.Path); !found {
			report.note(missingSnapshot, "", "%.200s", printable(f.label+listed.Path))
		}
	}
	// index.json stands in for the latest snapshot if that is missing.
	var status snapshots.LastReport
	f.decode("status.json", &status)
	clock, err := time.Parse(time.DateTime, status.Time)
	name := snapshots.ReportOf(clock, time.UTC).Path
	switch {
	case err == nil && !slices.Contains(f.names, name) && (len(f.names) == 0 || name > f.names[len(f.names)-1]):
		files = append(files, f.date(latestCopy, snapshots.Moments(name, zone)))
	case len(files) == 0:
		files = append(files, snapshotFile{folder: f, name: latestCopy, time: f.modified(latestCopy).UTC().Truncate(time.Second)})
	}
	return files
}

// date chooses among the moments that a name can stand for, by the time of the file if that has been kept.
func (f *folder) date(name string, moments []time.Time) snapshotFile {
	file := snapshotFile{folder: f, name: name, time: moments[0]}
	modified := f.modified(name)
	for _, moment := range moments {
		if modified.Sub(moment).Abs() < sameMoment {
			file.time, file.dated = moment, true
			return file
		}
	}
	if len(moments) > 1 {
		file.repeat = moments[1]
	}
	return file
}

// maxRepeated is the most snapshots of a repeated hour whose every order is tried. An hourly timer makes two.
const maxRepeated = 12

// settleRepeatedHours dates the snapshots of each hour that autumn repeats. Their names do not give their order,
// and a wrong order would show a change, its undoing and the change again. So the order with the fewest changes is taken.
func (f *folder) settleRepeatedHours(files []snapshotFile, report *Report) {
	for start := 0; start < len(files); start++ {
		end := start
		for end < len(files) && !files[end].repeat.IsZero() && files[end].time.Before(files[start].repeat) {
			report.note(repeatedHour, "", "%s", files[end].path())
			end++
		}
		hour := files[start:end]
		if len(hour) > 1 && len(hour) <= maxRepeated {
			before, after := "", latestCopy
			if start > 0 {
				before = files[start-1].name
			}
			if end < len(files) {
				after = files[end].name
			}
			f.orderByContent(before, hour, after)
		}
		start = max(start, end-1)
	}
}

// orderByContent moves to the hour's second pass those snapshots that fit better there. before and after name their neighbours.
func (f *folder) orderByContent(before string, hour []snapshotFile, after string) {
	var contents []map[string]bool
	for _, file := range hour {
		contents = append(contents, f.facts(file.name))
	}
	contents = append(contents, f.facts(before), f.facts(after))
	distances := make([][]int, len(contents))
	for i, a := range contents {
		for _, b := range contents {
			distances[i] = append(distances[i], distance(a, b))
		}
	}
	// Bit i of a choice is the pass that snapshot i belongs to. Of equally good choices the first wins, which is the names' order.
	best, fewest := 0, math.MaxInt
	for choice := range 1 << len(hour) {
		changes, last := 0, len(hour)
		for pass := range 2 {
			for i := range hour {
				if choice>>i&1 == pass {
					changes += distances[last][i]
					last = i
				}
			}
		}
		changes += distances[last][len(hour)+1]
		if changes < fewest {
			best, fewest = choice, changes
		}
	}
	for i := range hour {
		if best>>i&1 == 1 {
			hour[i].time = hour[i].repeat
		}
	}
}

// facts gives each service of a snapshot with its link. It is nil for a file that cannot be read, which the replay reports.
func (f *folder) facts(name string) map[string]bool {
	subsystems, err := f.read(name, newReport())
	if err != nil {
		return nil
	}
	facts := map[string]bool{}
	for _, s := range subsystems {
		for _, method := range s.Methods {
			facts[string(methodID(s.ID(), method))+" "+method.WSDL] = true
		}
		for _, service := range s.Services {
			facts[string(serviceID(s.ID(), service))+" "+service.OpenAPI] = true
		}
	}
	return facts
}

// distance counts the facts that only one of two snapshots has. An unknown snapshot is as near to all.
func distance(a, b map[string]bool) int {
	if a == nil || b == nil {
		return 0
	}
	common := 0
	for fact := range a {
		if b[fact] {
			common++
		}
	}
	return len(a) + len(b) - 2*common
}
