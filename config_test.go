package hive_test

import (
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"github.com/hivedriver/hive"
	"github.com/hivedriver/hive/hiveerr"
)

func ExampleParseDSN() {
	config, _ := hive.ParseDSN("thrift://ann@one,two:9084/sales?threads=4")
	fmt.Println(config.Metastores, config.User, config.Database, config.Options)
	// Output: [one:9083 two:9084] ann sales map[threads:4]
}

var dataSourceNames = map[string]hive.Config{
	"":                                    {},
	"?hive.metastore.uris=thrift://a:1":   {Metastores: []string{"a:1"}},
	".":                                   {Warehouse: "."},
	"../w 100%#1?database=d&user=ann":     {Warehouse: "../w 100%#1", Database: "d", User: "ann"},
	"/w?Time_Zone=Etc/GMT%2B1":            {Warehouse: "/w", Options: map[string]string{"time_zone": "Etc/GMT+1"}},
	"file:///w%3F%20x":                    {Warehouse: "/w? x"},
	"thrift://a:1/":                       {Metastores: []string{"a:1"}},
	"thrift://a:1,thrift://[::1]/d":       {Metastores: []string{"a:1", "[::1]:9083"}, Database: "d"},
	"thrift://ann%40REALM@a?spark.x=1+ms": {Metastores: []string{"a:9083"}, User: "ann@REALM", Options: map[string]string{"spark.x": "1 ms"}},
}

func TestParseDSN(t *testing.T) {
	for dsn, want := range dataSourceNames {
		if want.Options == nil {
			want.Options = map[string]string{}
		}
		for _, text := range []string{dsn, want.String()} {
			if got, err := hive.ParseDSN(text); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
			}
		}
	}
}

func TestBadDSNNamesTheCauseAndNoSecret(t *testing.T) {
	for dsn, want := range map[string]string{
		"metastore:9083":                      "thrift://[user@]host",
		"warehouse":                           "./dir",
		"postgres://ann:hush@host/db":         "./dir",
		"thrift://ann:hush@host":              "no password",
		"thrift://ann:hush":                   "port",
		"thrift://":                           "host:port",
		"thrift://a:70000":                    "65535",
		"thrift://a/b/c":                      "database",
		"thrift://a/b?database=c":             "twice",
		"file://host/w":                       "file:///dir",
		"./w?hush":                            "key=value",
		"./w?threads=%hush":                   "%25",
		"./w?thread=2":                        "threads",
		"./w?threads=none":                    "whole number",
		"./w?hive.metastore.uris=thrift://a1": "not both",
	} {
		_, err := hive.ParseDSN(dsn)
		if !hiveerr.Is(err, hiveerr.Config) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v, want a mention of %q", dsn, err, want)
		}
	}
}

func TestPrintedConfigHasNoSecret(t *testing.T) {
	config := hive.Config{Metastores: []string{"a:1"}, Options: map[string]string{
		"hive.metastore.truststore.Password": "hush", "fs.s3a.access.key": "hush", "engine": "hs2://ann:hu@hush@host:1/?token=hush",
	}}
	var printed strings.Builder
	fmt.Fprintf(&printed, "%v %+v %#v %s", config, &config, config, []hive.Config{config})
	slog.New(slog.NewJSONHandler(&printed, nil)).Info("", "config", config)
	if strings.Contains(printed.String(), "hush") || strings.Count(printed.String(), "thrift://a:1") != 5 {
		t.Error(printed.String())
	}
}

func FuzzParseDSN(f *testing.F) {
	for dsn := range dataSourceNames {
		f.Add(dsn)
	}
	f.Fuzz(func(t *testing.T, dsn string) {
		config, err := hive.ParseDSN(dsn)
		if err != nil {
			if !hiveerr.Is(err, hiveerr.Config) {
				t.Errorf("got %v", err)
			}
			return
		}
		again, err := hive.ParseDSN(config.String())
		if err == nil && (again.User != config.User || again.Database != config.Database || !reflect.DeepEqual(again.Metastores, config.Metastores)) {
			t.Errorf("%v came back as %v", config, again)
		}
	})
}
