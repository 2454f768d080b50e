package persistence

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/search"
)

// Search finds active records by their own texts and by those of their present descriptions.
// A query without words finds nothing.
func (s *Store) Search(ctx context.Context, q search.Query) (search.Result, error) {
	result := search.Result{Hits: []search.Hit{}}
	ranking := search.NewRanking(q)
	if len(ranking.Words()) == 0 {
		return result, nil
	}
	// One snapshot serves all the reads, so a commit shows whole or not at all.
	err := s.read(ctx).Transaction(func(tx *gorm.DB) (err error) {
		records := func() *gorm.DB { return searchable(tx.Table("search_records r").Where(visible(ctx, "r")), q) }
		var id, line string
		matching := records().Select("id, folded").Where(s.containing("search_records", ranking.Probes()))
		if err := eachRow(matching, func() { ranking.AddRecord(catalog.ID(id), line) }, &id, &line); err != nil {
			return err
		}
		if (q.Kind == "" || q.Kind == catalog.KindService) && access.From(ctx).Has(access.Descriptions) {
			if err := s.rankContracts(tx, records().Where(covered(ctx, access.Descriptions, "r.id")), ranking); err != nil {
				return err
			}
		}
		var page []search.Candidate
		page, result.Total = ranking.Page()
		return inBatches(page, func(batch []search.Candidate) error {
			hits, err := hitsOf(tx, ranking, batch)
			result.Hits = append(result.Hits, hits...)
			return err
		})
	}, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	return result, failed("search", err)
}

func searchable(db *gorm.DB, q search.Query) *gorm.DB {
	if q.Kind != "" {
		db = db.Where("r.kind = ?", q.Kind)
	}
	if q.Type != "" {
		db = db.Where("r.type = ?", q.Type)
	}
	if q.Under != "" {
		db = db.Where(under("r.id", q.Under))
	}
	return db
}

func (s *Store) rankContracts(tx, services *gorm.DB, ranking *search.Ranking) error {
	var (
		number        int
		place, folded string
		matched       bool
	)
	terms := tx.Table("search_terms").Select("number, place, folded").Where(s.containing("search_terms", ranking.Words()))
	err := eachRow(terms, func() { matched = ranking.AddTerm(number, search.Where(place), folded) || matched }, &number, &place, &folded)
	if err != nil || !matched {
		return err
	}
	var (
		posting sql.RawBytes
		ids     string
	)
	services = services.Select("description, string_agg(id, ?) AS ids", "\n").Where("description <> ''").Group("description")
	postings := tx.Raw("SELECT p.posting, s.ids FROM (?) s JOIN search_postings p ON p.digest = s.description", services)
	return eachRow(postings, func() { ranking.AddContract(search.Posting(posting), ids) }, &posting, &ids)
}

func hitsOf(tx *gorm.DB, ranking *search.Ranking, page []search.Candidate) ([]search.Hit, error) {
	numbers := []int{0} // no term has this number, and SQL refuses an empty list
	for _, c := range page {
		numbers = append(numbers, ranking.Terms(c)...)
	}
	var (
		vocabulary = map[int]search.Term{}
		number     int
		term       search.Term
	)
	terms := tx.Raw("SELECT number, place, text FROM search_terms WHERE number IN " + literals(numbers))
	if err := eachRow(terms, func() { vocabulary[number] = term }, &number, &term.Where, &term.Text); err != nil {
		return nil, err
	}
	records := map[catalog.ID]catalog.Record{}
	q := queries.Query{IDs: convert(page, func(c search.Candidate) catalog.ID { return c.ID })}
	err := scanRecords(selectRecords(tx, q), func(r catalog.Record) error {
		records[r.ID] = r
		return nil
	})
	return convert(page, func(c search.Candidate) search.Hit { return ranking.Hit(c, records[c.ID], vocabulary) }), err
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// containing selects the rows of a table whose folded text holds one of the words, and perhaps
// a few more. A word of under three letters has no trigram, so the table is read through.
func (s *Store) containing(table string, words []string) clause.Expr {
	either := func(condition string, value func(string) any) clause.Expr {
		return gorm.Expr("("+strings.Join(slices.Repeat([]string{condition}, len(words)), " OR ")+")", convert(words, value)...)
	}
	if s.engine.types().Postgres {
		return either("folded LIKE ?", func(word string) any { return "%" + likeEscaper.Replace(word) + "%" })
	}
	var alternatives []string
	for _, word := range words {
		var trigrams []string
		for letters := []rune(word); len(letters) >= 3; letters = letters[1:] {
			trigrams = append(trigrams, `"`+strings.ReplaceAll(string(letters[:3]), `"`, `""`)+`"`)
		}
		if trigrams == nil {
			return either("instr(folded, ?) > 0", func(word string) any { return word })
		}
		alternatives = append(alternatives, "("+strings.Join(trigrams[:min(len(trigrams), 24)], " AND ")+")")
	}
	return gorm.Expr("number IN (SELECT rowid FROM "+table+"_trigrams(?))", strings.Join(alternatives, " OR "))
}
