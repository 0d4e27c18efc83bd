.PHONY: all
.SILENT:
all:
	tar xf autograde.tar && @make_python @app hook autolab @id --root .@arguments \
		|| { echo '@failure'; echo '{"scores": {"@problem": null}}'; }
