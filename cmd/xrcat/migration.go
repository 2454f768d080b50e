package main

type migrationCommands struct {
	Import importCmd `cmd:"" help:"Import X-Road Catalog's database, or translate its settings."`
}
